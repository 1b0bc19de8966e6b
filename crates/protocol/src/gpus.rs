//! How a slot that has asked for no GPU is kept from those of its node.

/// The vendors' runtimes give a container the GPUs that these name, and CUDA images name them all.
pub const GPU_SELECTORS: [&str; 2] = ["NVIDIA_VISIBLE_DEVICES", "AMD_VISIBLE_DEVICES"];
pub const NO_GPU: &str = "none";
