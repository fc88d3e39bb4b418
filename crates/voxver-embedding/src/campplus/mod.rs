//! CAM++ (Wang et al. 2023), with its graph simplified at load time.
//!
//! An export has about 3,000 nodes, most of which compute shapes. Here each convolution absorbs the
//! batch normalisations and ReLUs around it, a dense block grows in place, and a context mask is
//! computed once for each segment and not for each frame.

mod convolution;
mod kernel;
mod layers;
mod matching;
mod quantisation;
mod tensor;

pub(crate) use self::layers::CamPlusPlus;
