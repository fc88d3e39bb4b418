//! Pretrained weights that voxver does not ship: where they are, and how to get them.
//!
//! Only `Hub::download` uses the network. It needs the `download` feature.
//!
//! ```
//! use voxver::weights::{Hub, Weights};
//!
//! match Hub::from_env().find(&Weights::CAMPPLUS) {
//!     Some(path) => println!("`default` is `campplus`, from {}", path.display()),
//!     None => println!("`default` is `gmm-ubm`"),
//! }
//! ```

mod catalogue;
#[cfg(feature = "download")]
mod download;
mod hub;

pub use self::catalogue::Weights;
pub use self::hub::Hub;
