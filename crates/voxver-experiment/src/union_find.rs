//! Grouping ids into speakers by the target trials between them.

use petgraph::unionfind::UnionFind;

/// For each of `id_count` ids, the representative of its connected component. If the component has
/// an edge, that is an id from the first side of one.
pub(crate) fn find_representatives(
    id_count: usize,
    edges: impl Iterator<Item = (usize, usize)>,
) -> Vec<usize> {
    let mut sets = UnionFind::new(id_count);
    // Indexed by root. Union by rank may make the root an id from the second side.
    let mut representatives: Vec<usize> = (0..id_count).collect();
    for (first, second) in edges {
        let representative = representatives[sets.find_mut(first)];
        sets.union(first, second);
        representatives[sets.find_mut(first)] = representative;
    }
    (0..id_count).map(|id| representatives[sets.find_mut(id)]).collect()
}

#[cfg(test)]
mod tests {
    use super::find_representatives;

    #[test]
    fn representative_is_from_first_side_even_if_second_set_is_larger() {
        let edges = [(3, 2), (3, 4), (1, 4)];
        assert_eq!(find_representatives(5, edges.into_iter()), [0, 1, 1, 1, 1]);
    }
}
