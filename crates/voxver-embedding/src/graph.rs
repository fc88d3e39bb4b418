//! Navigating an ONNX graph by its data flow, whatever its tensors are named.

use std::cell::Ref;
use std::collections::HashMap;

use rten_onnx::onnx::{
    AttributeProto, DataType, GraphProto, NodeProto, TensorProto, ValueInfoProto,
};

pub(crate) struct Graph<'a> {
    /// The inputs that are not weights.
    pub(crate) inputs: Vec<&'a ValueInfoProto>,
    pub(crate) outputs: &'a [ValueInfoProto],
    initialisers: HashMap<&'a str, &'a TensorProto>,
    producers: HashMap<&'a str, &'a NodeProto>,
    consumers: HashMap<&'a str, Vec<&'a NodeProto>>,
}

/// A constant `f32` tensor.
pub(crate) struct Constant<'a> {
    pub(crate) shape: Vec<usize>,
    bytes: Ref<'a, Vec<u8>>,
}

impl Constant<'_> {
    /// Its little-endian values, in row-major order.
    pub(crate) fn as_bytes(&self) -> &[[u8; 4]] {
        self.bytes.as_chunks().0
    }

    pub(crate) fn to_vec(&self) -> Vec<f32> {
        self.as_bytes().iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}

impl<'a> Graph<'a> {
    pub(crate) fn new(graph: &'a GraphProto) -> Self {
        let initialisers: HashMap<_, _> = graph
            .initializer
            .iter()
            .filter_map(|tensor| Some((tensor.name.as_deref()?, tensor)))
            .collect();
        let (mut producers, mut consumers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for node in &graph.node {
            producers.extend(node.output.iter().map(|name| (name.as_str(), node)));
            node.input
                .iter()
                .for_each(|name| consumers.entry(name.as_str()).or_default().push(node));
        }
        let is_weight = |input: &ValueInfoProto| initialisers.contains_key(get_value_name(input));
        let inputs = graph.input.iter().filter(|input| !is_weight(input)).collect();
        Self { inputs, outputs: &graph.output, initialisers, producers, consumers }
    }

    /// The nodes of type `operator` that read `value`.
    pub(crate) fn list_consumers(
        &self,
        value: &str,
        operator: &'static str,
    ) -> impl Iterator<Item = Node<'a>> {
        let nodes = self.consumers.get(value).into_iter().flatten();
        nodes.map(|&node| Node(node)).filter(move |node| node.operator() == operator)
    }

    pub(crate) fn find_consumer(&self, value: &str, operator: &'static str) -> Option<Node<'a>> {
        self.list_consumers(value, operator).next()
    }

    pub(crate) fn find_producer(&self, value: &str) -> Option<Node<'a>> {
        self.producers.get(value).map(|&node| Node(node))
    }

    /// The value that `operators`, listed from the last, turn into `value` through their first inputs.
    pub(crate) fn trace_back(&self, value: &'a str, operators: &[&str]) -> Option<&'a str> {
        operators.iter().try_fold(value, |value, &operator| {
            self.find_producer(value).filter(|node| node.operator() == operator)?.input(0)
        })
    }

    /// An initialiser or a `Constant` node, or an `Identity` of one, as exporters write equal weights.
    pub(crate) fn find_constant(&self, value: &'a str) -> Option<Constant<'a>> {
        let value = self.trace_back(value, &["Identity"]).unwrap_or(value);
        let tensor = match self.initialisers.get(value) {
            Some(&tensor) => tensor,
            None => {
                let node =
                    self.find_producer(value).filter(|node| node.operator() == "Constant")?;
                node.find_attribute("value")?.t.as_ref()?
            }
        };
        let shape: Vec<usize> =
            tensor.dims.iter().map(|&size| size.try_into().ok()).collect::<Option<_>>()?;
        let bytes = tensor.raw_data.as_ref()?.borrow();
        let byte_count =
            shape.iter().try_fold(size_of::<f32>(), |product, &size| product.checked_mul(size))?;
        (tensor.data_type == Some(DataType::FLOAT) && byte_count == bytes.len())
            .then_some(Constant { shape, bytes })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(&'a NodeProto);

impl<'a> Node<'a> {
    pub(crate) fn operator(self) -> &'a str {
        self.0.op_type.as_deref().unwrap_or_default()
    }

    pub(crate) fn input(self, index: usize) -> Option<&'a str> {
        self.0.input.get(index).map(String::as_str).filter(|name| !name.is_empty())
    }

    pub(crate) fn output(self) -> &'a str {
        self.0.output.first().map_or("", String::as_str)
    }

    /// Of a node with two inputs, the one that is not `value`.
    pub(crate) fn find_other_input(self, value: &str) -> Option<&'a str> {
        let [left, right] = &self.0.input[..] else { return None };
        Some(if left == value { right } else { left })
    }

    pub(crate) fn find_attribute(self, name: &str) -> Option<&'a AttributeProto> {
        self.0.attribute.iter().find(|attribute| attribute.name.as_deref() == Some(name))
    }

    /// Empty if the attribute is absent.
    pub(crate) fn get_integers(self, name: &str) -> &'a [i64] {
        self.find_attribute(name).map_or(&[], |attribute| match &attribute.i {
            Some(value) => std::slice::from_ref(value),
            None => &attribute.ints,
        })
    }
}

pub(crate) fn get_value_name(value: &ValueInfoProto) -> &str {
    value.name.as_deref().unwrap_or_default()
}

/// The size of each axis that has a fixed one. Empty if no shape is declared.
pub(crate) fn get_declared_shape(value: &ValueInfoProto) -> Vec<Option<usize>> {
    let shape = value
        .r#type
        .as_ref()
        .and_then(|value_type| value_type.tensor_type.as_ref()?.shape.as_ref());
    let axes = shape.into_iter().flat_map(|shape| &shape.dim);
    axes.map(|axis| axis.dim_value?.try_into().ok()).collect()
}
