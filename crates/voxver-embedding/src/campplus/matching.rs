//! Recognising CAM++ in an ONNX graph, at any depth and width.
//!
//! The graph is followed from its input to its output. Every function returns `None` for a graph
//! that differs, and that then runs on the general engine.

use std::iter::zip;

use super::convolution::{Axis, Convolution, Geometry};
use super::layers::{CamPlusPlus, DenseBlock, DenseLayer, StemLayer};
use super::quantisation::{Affine, Preprocessing};
use crate::graph::{Graph, Node, get_value_name};

/// It bounds the work on a graph with a cycle.
const MAX_LAYER_COUNT: usize = 1000;
/// It bounds a kernel's size, stride, padding and dilation.
const MAX_EXTENT: i64 = 1000;
/// With more weights for an output channel, they would get too few bits.
const MAX_FAN_IN: usize = 1 << 13;

/// A value in the graph, and its shape apart from the batch and time axes.
#[derive(Clone, Copy)]
struct Value<'a> {
    name: &'a str,
    channel_count: usize,
    frequency_len: usize,
    is_non_negative: bool,
}

impl CamPlusPlus {
    pub(crate) fn from_graph(graph: &Graph<'_>, input_dimension: usize) -> Option<Self> {
        let matcher = Matcher(graph);
        let transpose = graph.find_consumer(get_value_name(graph.inputs[0]), "Transpose")?;
        require(transpose.get_integers("perm") == [0, 2, 1])?;
        let name = graph.find_consumer(transpose.output(), "Unsqueeze")?.output();
        let mut value = Value {
            name,
            channel_count: 1,
            frequency_len: input_dimension,
            is_non_negative: false,
        };

        let mut stem = Vec::new();
        let reshape = loop {
            if let Some(reshape) = graph.find_consumer(value.name, "Reshape") {
                break reshape;
            }
            require(stem.len() < MAX_LAYER_COUNT)?;
            stem.push(matcher.match_stem_layer(&mut value)?);
        };
        require(!stem.is_empty())?;
        // Merging frequency into the channels makes the TDNN layer span all frequencies.
        value.name = reshape.output();
        let mut input_layer = matcher.match_next_convolution(&mut value, 2)?;

        let (mut blocks, mut layer_count) = (Vec::new(), 0);
        while graph.find_consumer(value.name, "Concat").is_some() {
            let mut layers = Vec::new();
            while graph.find_consumer(value.name, "Concat").is_some() {
                layer_count += 1;
                require(layer_count < MAX_LAYER_COUNT)?;
                layers.push(matcher.match_dense_layer(&mut value)?);
            }
            blocks.push(DenseBlock { input_layer, layers });
            input_layer = matcher.match_normalised_convolution(&mut value)?;
        }
        matcher.match_statistics_pooling(&mut value)?;
        let projection = matcher.match_next_convolution(&mut value, 1)?;
        require(!blocks.is_empty() && value.name == get_value_name(&graph.outputs[0]))?;
        Some(Self {
            stem,
            blocks,
            output_layer: input_layer,
            projection,
            workspaces: Default::default(),
        })
    }
}

struct Matcher<'a, 'g>(&'g Graph<'a>);

impl<'a> Matcher<'a, '_> {
    fn match_stem_layer(&self, value: &mut Value<'a>) -> Option<StemLayer> {
        let input = *value;
        let is_pointwise = |node: &Node<'_>| node.get_integers("kernel_shape") == [1, 1];
        let list_convolutions = || self.0.list_consumers(input.name, "Conv");
        let first = self.match_convolution(
            list_convolutions().find(|node| !is_pointwise(node))?,
            value,
            None,
            1,
        )?;
        let mut residual = input;
        let shortcut = match list_convolutions().find(is_pointwise) {
            Some(node) => Some(self.match_convolution(node, &mut residual, None, 1)?),
            None => None,
        };
        let Some(addition) = self.0.find_consumer(residual.name, "Add") else {
            return shortcut.is_none().then_some(StemLayer::Plain(first));
        };
        let second = self.match_next_convolution(value, 1)?;
        require(
            addition.find_other_input(residual.name)? == value.name && input.channel_count > 1,
        )?;
        require(
            (residual.channel_count, residual.frequency_len)
                == (value.channel_count, value.frequency_len),
        )?;
        value.name = self.0.find_consumer(addition.output(), "Relu")?.output();
        value.is_non_negative = true;
        Some(StemLayer::Residual { first, second, shortcut })
    }

    fn match_dense_layer(&self, value: &mut Value<'a>) -> Option<DenseLayer> {
        let mut hidden = *value;
        let bottleneck = self.match_normalised_convolution(&mut hidden)?;
        let mut local_output = hidden;
        let local = self.match_next_convolution(&mut local_output, 1)?;

        let mean = self.match_mean_over_time(self.0.find_consumer(hidden.name, "ReduceMean")?)?;
        let addition = self.0.find_consumer(mean, "Add")?;
        let segment_len =
            self.match_segment_pooling(addition.find_other_input(mean)?, hidden.name)?;
        let mut context = Value { name: addition.output(), ..hidden };
        let mask = [
            self.match_next_convolution(&mut context, 1)?,
            self.match_next_convolution(&mut context, 1)?,
        ];
        require(mask.iter().all(|convolution| convolution.geometry.time.size == 1))?;

        let sigmoid = self.0.find_consumer(context.name, "Sigmoid")?.output();
        let product = self.0.find_consumer(sigmoid, "Mul")?;
        require(product.find_other_input(sigmoid)? == local_output.name)?;
        require(context.channel_count == local_output.channel_count)?;
        let name = self.match_concatenation([value.name, product.output()])?;
        *value = Value {
            name,
            channel_count: value.channel_count + context.channel_count,
            is_non_negative: false,
            ..*value
        };
        Some(DenseLayer { bottleneck, local, mask, segment_len })
    }

    /// The segment length, if `output` is each segment's mean of `input`, repeated for its frames.
    fn match_segment_pooling(&self, output: &'a str, input: &str) -> Option<usize> {
        let pooled = self.0.trace_back(output, &["Slice", "Reshape", "Expand", "Unsqueeze"])?;
        let pool = self.0.find_producer(pooled).filter(|node| node.operator() == "AveragePool")?;
        require(pool.input(0)? == input && pool.get_integers("ceil_mode") == [1])?;
        require(pool.get_integers("pads").iter().all(|&padding| padding == 0))?;
        let &[segment_len @ 1..=MAX_EXTENT] = pool.get_integers("kernel_shape") else {
            return None;
        };
        (pool.get_integers("strides") == [segment_len]).then_some(segment_len as usize)
    }

    /// The mean and the unbiased standard deviation over time, as PyTorch exports them.
    fn match_statistics_pooling(&self, value: &mut Value<'a>) -> Option<()> {
        let is_concatenated =
            |node: &Node<'_>| self.0.find_consumer(node.output(), "Concat").is_some();
        let mean = self.match_mean_over_time(
            self.0.list_consumers(value.name, "ReduceMean").find(is_concatenated)?,
        )?;
        let deviation = self.0.find_consumer(mean, "Concat")?.input(1)?;
        require(
            self.0.trace_back(deviation, &["Sqrt", "Div", "Mul", "ReduceMean", "Mul", "Sub"])?
                == value.name,
        )?;
        let statistics = self.match_concatenation([mean, deviation])?;
        value.name = self.0.find_consumer(statistics, "Unsqueeze")?.output();
        value.channel_count *= 2;
        Some(())
    }

    fn match_mean_over_time(&self, node: Node<'a>) -> Option<&'a str> {
        matches!(node.get_integers("axes"), [-1 | 2]).then_some(node.output())
    }

    fn match_concatenation(&self, [first, second]: [&'a str; 2]) -> Option<&'a str> {
        let node = self.0.find_consumer(first, "Concat")?;
        require([0, 1, 2].map(|index| node.input(index)) == [Some(first), Some(second), None])?;
        // The pooled statistics have two axes, and a block's channels three.
        let is_pooled = self.0.trace_back(first, &["ReduceMean"]).is_some();
        (node.get_integers("axis") == [1] || is_pooled && node.get_integers("axis") == [-1])
            .then_some(node.output())
    }

    /// A batch normalisation, a ReLU and a convolution.
    fn match_normalised_convolution(&self, value: &mut Value<'a>) -> Option<Convolution> {
        let normalisation = self.0.find_consumer(value.name, "BatchNormalization")?;
        let affine = self.read_normalisation(normalisation, value.channel_count)?;
        value.name = self.0.find_consumer(normalisation.output(), "Relu")?.output();
        self.match_convolution(self.0.find_consumer(value.name, "Conv")?, value, Some(affine), 1)
    }

    fn match_next_convolution(
        &self,
        value: &mut Value<'a>,
        max_time_stride: usize,
    ) -> Option<Convolution> {
        self.match_convolution(
            self.0.find_consumer(value.name, "Conv")?,
            value,
            None,
            max_time_stride,
        )
    }

    /// The convolution `node`, with the batch normalisation and the ReLU that alone read its output.
    fn match_convolution(
        &self,
        node: Node<'a>,
        value: &mut Value<'a>,
        input_affine: Option<Affine>,
        max_time_stride: usize,
    ) -> Option<Convolution> {
        let weights = self.0.find_constant(node.input(1)?)?;
        let geometry = read_geometry(node, &weights.shape, *value)?;
        require(node.input(0)? == value.name && geometry.time.stride <= max_time_stride)?;
        let output_count = geometry.output_count;
        let offsets = match node.input(2) {
            Some(bias) => self.read_vector(bias, output_count)?,
            None => vec![0.0; output_count],
        };
        let mut output_affine = Affine { scales: vec![1.0; output_count], offsets };

        let mut name = node.output();
        let find_only_consumer = |name, operator| {
            let node = self.0.find_consumer(name, operator)?;
            self.0.find_consumer(name, "Concat").is_none().then_some(node)
        };
        name = find_only_consumer(name, "Squeeze").map_or(name, Node::output);
        if let Some(normalisation) = find_only_consumer(name, "BatchNormalization") {
            let Affine { scales, offsets } =
                self.read_normalisation(normalisation, output_count)?;
            let biases = zip(&output_affine.offsets, zip(&scales, offsets));
            let offsets = biases.map(|(bias, (scale, offset))| bias * scale + offset).collect();
            (output_affine, name) = (Affine { scales, offsets }, normalisation.output());
        }
        let relu = find_only_consumer(name, "Relu");
        let preprocessing = match input_affine {
            Some(affine) => Preprocessing::NormaliseAndRectify(affine),
            None if value.is_non_negative => Preprocessing::NonNegative,
            None => Preprocessing::Signed,
        };
        *value = Value {
            name: relu.map_or(name, Node::output),
            channel_count: output_count,
            frequency_len: geometry.frequency.compute_output_len(value.frequency_len)?,
            is_non_negative: relu.is_some(),
        };
        Convolution::new(geometry, weights.as_bytes(), preprocessing, output_affine, relu.is_some())
    }

    fn read_normalisation(&self, node: Node<'a>, channel_count: usize) -> Option<Affine> {
        let [gains, biases, means, variances] =
            [1, 2, 3, 4].map(|index| self.read_vector(node.input(index)?, channel_count));
        let epsilon = node.find_attribute("epsilon").map_or(Some(1e-5), |attribute| attribute.f)?;
        let scales: Vec<f32> = zip(gains?, variances?)
            .map(|(gain, variance)| gain / (variance + epsilon).sqrt())
            .collect();
        let offsets: Vec<f32> = zip(biases?, zip(means?, &scales))
            .map(|(bias, (mean, scale))| bias - mean * scale)
            .collect();
        scales
            .iter()
            .chain(&offsets)
            .all(|value| value.is_finite())
            .then_some(Affine { scales, offsets })
    }

    fn read_vector(&self, name: &'a str, len: usize) -> Option<Vec<f32>> {
        let values =
            self.0.find_constant(name).filter(|constant| constant.shape == [len])?.to_vec();
        values.iter().all(|value| value.is_finite()).then_some(values)
    }
}

/// A one-dimensional convolution spans all of its input's frequencies. Time must be padded so that
/// its length changes only by the stride.
fn read_geometry(node: Node<'_>, weight_shape: &[usize], input: Value<'_>) -> Option<Geometry> {
    let &[output_count @ 1..=usize::MAX, weight_input_count, ref sizes @ ..] = weight_shape else {
        return None;
    };
    require(
        matches!(node.get_integers("group"), [] | [1]) && node.find_attribute("auto_pad").is_none(),
    )?;
    let read_axis = |index: usize| {
        let read = |name, index: usize, default| {
            let extent = node.get_integers(name).get(index).copied().unwrap_or(default);
            (default..=MAX_EXTENT).contains(&extent).then_some(extent as usize)
        };
        let padding = read("pads", index, 0)?;
        require(sizes[index] > 0 && read("pads", index + sizes.len(), 0)? == padding)?;
        Some(Axis {
            size: sizes[index],
            stride: read("strides", index, 1)?,
            padding,
            dilation: read("dilations", index, 1)?,
        })
    };
    let (frequency, time, expected_input_count) = match sizes.len() {
        1 => {
            let frequency = Axis { size: input.frequency_len, stride: 1, padding: 0, dilation: 1 };
            (frequency, read_axis(0)?, input.channel_count * input.frequency_len)
        }
        2 => (read_axis(0)?, read_axis(1)?, input.channel_count),
        _ => return None,
    };
    require(weight_input_count == expected_input_count && frequency.dilation == 1)?;
    require(2 * time.padding == (time.size - 1) * time.dilation)?;
    require(input.channel_count * frequency.size * time.size <= MAX_FAN_IN)?;
    Some(Geometry { output_count, input_count: input.channel_count, frequency, time })
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
