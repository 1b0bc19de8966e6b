//! HTCondor's submit language.
