use std::{fs, net::SocketAddr, sync::Arc};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::{CertifiedKey, SingleCertAndKey},
};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn served(&self) -> Arc<SingleCertAndKey> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        Arc::new(
            CertifiedKey::from_der(chain, key, &kondor_certificates::provider()).unwrap().into(),
        )
    }
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self, common_name: &str) -> Identity {
        let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, common_name);
        let key = KeyPair::generate().unwrap();
        let certificate = params.signed_by(&key, &self.0).unwrap().pem();
        Identity { certificate, key: key.serialize_pem() }
    }

    /// A client of a server whose certificate is from this authority.
    pub fn client(&self, server: SocketAddr, identity: Option<&Identity>) -> kube::Client {
        let mut config = kube::Config::new(format!("https://{server}").parse().unwrap());
        config.root_cert = Some(vec![self.0.der().to_vec()]);
        config.default_retry = false;
        let folder = tempfile::tempdir().unwrap();
        let file = |name, pem: &str| {
            let path = folder.path().join(name);
            fs::write(&path, pem).unwrap();
            path.display().to_string()
        };
        config.auth_info.client_certificate = identity.map(|it| file("crt", &it.certificate));
        config.auth_info.client_key = identity.map(|it| file("key", &it.key));
        config.try_into().unwrap()
    }
}
