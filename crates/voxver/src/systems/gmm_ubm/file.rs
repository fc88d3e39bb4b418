//! The model's file.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use ndarray::Array3;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::band_model::BandModel;
use super::calibration::Calibration;
use super::cohort::Cohort;
use super::model::Model;
use super::statistics::Stream;
use crate::dsp;
use crate::error::Error;
use crate::gmm::{Mixture, SessionSubspace};
use crate::systems::model_file::{self, ModelKind, Reader, Writer};

#[derive(Serialize, Deserialize)]
struct Description {
    telephone: BandDescription,
    wideband: Option<BandDescription>,
}

#[derive(Serialize, Deserialize)]
struct BandDescription {
    front_ends: Vec<dsp::FrontEnd>,
    relevance: f64,
    cohort_variance: f64,
    calibration: Option<Calibration>,
}

impl Model {
    /// The model that this crate ships.
    ///
    /// # Errors
    ///
    /// [`Error::Model`] if the crate was built with a corrupt file.
    pub fn built_in() -> Result<Arc<Self>, Error> {
        static MODEL: LazyLock<Result<Arc<Model>, String>> = LazyLock::new(|| {
            Model::decode(include_bytes!("../../../models/default.safetensors")).map(Arc::new)
        });
        MODEL.clone().map_err(Error::Model)
    }

    /// Reads and checks a model file.
    ///
    /// # Errors
    ///
    /// [`Error::Model`], with the path and the cause.
    pub fn read(path: &Path) -> Result<Self, Error> {
        model_file::read_file(path, |bytes| Self::decode(&bytes))
    }

    /// Reads and checks the bytes of a model file.
    ///
    /// # Errors
    ///
    /// [`Error::Model`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::decode(bytes).map_err(Error::Model)
    }

    /// The bytes of its file. The large tensors are rounded to half precision.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let description = Description {
            telephone: writer.write_band("telephone", &self.telephone),
            wideband: self.wideband.as_ref().map(|band| writer.write_band("wideband", band)),
        };
        writer.finish(ModelKind::GmmUbm, description)
    }

    fn decode(bytes: &[u8]) -> Result<Self, String> {
        let reader = Reader::new(bytes)?;
        let Description { telephone, wideband } = reader.read_description(ModelKind::GmmUbm)?;
        Ok(Self {
            telephone: reader.read_band("telephone", telephone)?,
            wideband: wideband.map(|band| reader.read_band("wideband", band)).transpose()?,
        })
    }
}

impl Writer {
    fn write_band(&mut self, band: &str, model: &BandModel) -> BandDescription {
        let to_f32 = |x: f64| x as f32;
        for (index, (stream, session)) in model.streams.iter().zip(&model.sessions).enumerate() {
            let (name, mixture) = (|part| format!("{band}.{index}.{part}"), &stream.ubm);
            self.add_tensor(name("weights"), Dtype::F32, mixture.weights().mapv(to_f32).view());
            self.add_tensor(name("means"), Dtype::F32, mixture.means().mapv(to_f32).view());
            self.add_tensor(name("variances"), Dtype::F32, mixture.variances().mapv(to_f32).view());
            self.add_tensor(name("session"), Dtype::F16, session.directions());
        }
        self.add_tensor(format!("{band}.cohort.mean"), Dtype::F32, model.cohort.mean.view());
        self.add_tensor(format!("{band}.cohort.axes"), Dtype::F16, model.cohort.axes.view());
        BandDescription {
            front_ends: model.streams.iter().map(|stream| stream.front_end.clone()).collect(),
            relevance: model.relevance,
            cohort_variance: model.cohort.variance,
            calibration: model.calibration.clone(),
        }
    }
}

impl Reader<'_> {
    fn read_band(&self, band: &str, description: BandDescription) -> Result<BandModel, String> {
        let BandDescription { front_ends, relevance, cohort_variance, calibration } = description;
        let streams = front_ends.into_iter().enumerate().map(|(index, front_end)| {
            let name = format!("{band}.{index}");
            self.read_stream(&name, front_end).map_err(|problem| format!("{name}: {problem}"))
        });
        let (streams, sessions): (Vec<Stream>, _) = streams.collect::<Result<_, _>>()?;
        let cohort = Cohort {
            mean: self.read_tensor(&format!("{band}.cohort.mean"))?,
            axes: self.read_tensor(&format!("{band}.cohort.axes"))?,
            variance: cohort_variance,
        };
        let get_supervector_len =
            |stream: &Stream| stream.ubm.components() * stream.ubm.dimension();
        let length: usize = streams.iter().map(get_supervector_len).sum();
        let checks = [
            (
                length > 0 && [cohort.mean.len(), cohort.axes.ncols()] == [length; 2],
                "cohort's size",
            ),
            ((1e-12..=1.001).contains(&cohort_variance), "cohort's variance"),
            ((0.01..=1000.0).contains(&relevance), "relevance"),
            (calibration.as_ref().is_none_or(Calibration::is_valid), "calibration"),
        ];
        match checks.iter().find(|(is_valid, _)| !is_valid) {
            Some((_, part)) => Err(format!("{band}: the {part} is invalid")),
            None => Ok(BandModel { streams, sessions, relevance, cohort, calibration }),
        }
    }

    fn read_stream(
        &self,
        name: &str,
        front_end: dsp::FrontEnd,
    ) -> Result<(Stream, SessionSubspace), Box<dyn std::error::Error>> {
        front_end.check()?;
        let weights = self.read_tensor(&format!("{name}.weights"))?.mapv(f64::from);
        let means = self.read_tensor(&format!("{name}.means"))?.mapv(f64::from);
        let variances = self.read_tensor(&format!("{name}.variances"))?.mapv(f64::from);
        let ubm = Mixture::diagonal(weights.view(), means.view(), variances.view())?;
        let directions: Array3<f32> = self.read_tensor(&format!("{name}.session"))?;
        if ubm.dimension() != front_end.dimension() || directions.shape()[1..] != *means.shape() {
            return Err("the front end, the mixture and the session subspace differ in size".into());
        }
        Ok((Stream { front_end, ubm }, SessionSubspace::new(directions)?))
    }
}
