//! The environment of every test that can load a system.

/// With these, a command finds none of the developer's weights, and never reaches the hub.
pub(crate) const OFFLINE_VARIABLES: [(&str, &str); 3] =
    [("HF_HUB_OFFLINE", "1"), ("HF_HUB_CACHE", "absent-cache"), ("VOXVER_MODELS", "")];
