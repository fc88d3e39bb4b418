//! The container of every trained model: safetensors, with a JSON description in its metadata.

use std::collections::HashMap;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use ndarray::{Array, ArrayView, Dimension, IxDyn};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Error;

const VERSION: u32 = 1;
/// The one key of the metadata. Several would be written in an order that changes.
const METADATA_KEY: &str = "voxver";
/// Trained values are far smaller. Under this, no sum of their products overflows.
const MAX_MAGNITUDE: f32 = 1e9;

/// What a file holds. One that does not say is a GMM-UBM.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ModelKind {
    #[default]
    GmmUbm,
    NeuralBackend,
}

impl ModelKind {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// For a file that was given where another kind is expected.
    pub(super) fn describe_usage(self) -> &'static str {
        match self {
            Self::GmmUbm => {
                "the file is a GMM-UBM; give it as the `model_file` of `base = \"gmm-ubm\"`"
            }
            Self::NeuralBackend => {
                "the file is a network's back end; give it as the `backend_file` of `base = \"campplus\"`"
            }
        }
    }
}

#[derive(Serialize)]
struct Metadata<Description> {
    version: u32,
    #[serde(skip_serializing_if = "ModelKind::is_default")]
    kind: ModelKind,
    #[serde(flatten)]
    description: Description,
}

/// Passes the bytes of the file at `path` to `decode`, and adds the path to any problem.
pub(super) fn read_file<T>(
    path: &Path,
    decode: impl FnOnce(Vec<u8>) -> Result<T, String>,
) -> Result<T, Error> {
    let model = std::fs::read(path).map_err(|error| error.to_string()).and_then(decode);
    model.map_err(|problem| Error::Model(format!("{}: {problem}", path.display())))
}

/// Each tensor's name, type, shape and bytes.
#[derive(Default)]
pub(super) struct Writer(Vec<(String, Dtype, Vec<usize>, Vec<u8>)>);

impl Writer {
    pub(super) fn finish(self, kind: ModelKind, description: impl Serialize) -> Vec<u8> {
        let metadata = Metadata { version: VERSION, kind, description };
        let json = serde_json::to_string(&metadata).expect("settings have a JSON form");
        let views = self.0.iter().map(|(name, dtype, shape, bytes)| {
            (
                name,
                TensorView::new(*dtype, shape.clone(), bytes).expect("the bytes are the shape's"),
            )
        });
        safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.to_owned(), json)])))
            .expect("the header is small")
    }

    pub(super) fn add_tensor<D: Dimension>(
        &mut self,
        name: String,
        dtype: Dtype,
        values: ArrayView<'_, f32, D>,
    ) {
        let bytes = match dtype {
            Dtype::F16 => {
                let contiguous = values.as_standard_layout();
                let halves =
                    Vec::<f16>::from_f32_slice(contiguous.as_slice().expect("it is contiguous"));
                halves.into_iter().flat_map(f16::to_le_bytes).collect()
            }
            _ => values.iter().flat_map(|x| x.to_le_bytes()).collect(),
        };
        self.0.push((name, dtype, values.shape().to_vec(), bytes));
    }
}

pub(super) struct Reader<'a> {
    tensors: SafeTensors<'a>,
    json: String,
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self, String> {
        let describe_corruption = |error| format!("this is not a whole safetensors file ({error})");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(describe_corruption)?;
        let json = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
        let json =
            json.ok_or("the file is not a voxver model: its metadata has no `voxver` key")?;
        let tensors = SafeTensors::deserialize(bytes).map_err(describe_corruption)?;
        Ok(Self { tensors, json: json.clone() })
    }

    pub(super) fn read_kind(&self) -> Result<ModelKind, String> {
        #[derive(Deserialize)]
        struct VersionField {
            version: u32,
        }
        #[derive(Deserialize)]
        struct KindField {
            #[serde(default)]
            kind: ModelKind,
        }
        match self.parse_metadata()? {
            VersionField { version: VERSION } => Ok(self.parse_metadata::<KindField>()?.kind),
            VersionField { version } => Err(format!(
                "the model format is version {version}, and this release reads up to {VERSION}"
            )),
        }
    }

    /// The description of a model of the `expected` kind.
    pub(super) fn read_description<T: DeserializeOwned>(
        &self,
        expected: ModelKind,
    ) -> Result<T, String> {
        match self.read_kind()? {
            kind if kind == expected => self.parse_metadata(),
            kind => Err(kind.describe_usage().to_owned()),
        }
    }

    fn parse_metadata<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_str(&self.json)
            .map_err(|error| format!("its metadata cannot be parsed: {error}"))
    }

    pub(super) fn read_tensor<D: Dimension>(&self, name: &str) -> Result<Array<f32, D>, String> {
        let view = self.tensors.tensor(name).map_err(|error| error.to_string())?;
        let values = match view.dtype() {
            Dtype::F32 => {
                view.data().as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect()
            }
            Dtype::F16 => {
                let halves = view.data().as_chunks().0.iter().map(|&x| f16::from_le_bytes(x));
                halves.collect::<Vec<_>>().to_f32_vec()
            }
            other => {
                return Err(format!("tensor {name} has the dtype {other}, expected F32 or F16"));
            }
        };
        if !values.iter().fold(true, |all, value: &f32| all & (value.abs() < MAX_MAGNITUDE)) {
            return Err(format!(
                "tensor {name} has a value that is NaN or of magnitude {MAX_MAGNITUDE:e} or more"
            ));
        }
        Array::from_shape_vec(IxDyn(view.shape()), values)
            .and_then(Array::into_dimensionality)
            .map_err(|_| format!("{name} has the invalid shape {:?}", view.shape()))
    }
}
