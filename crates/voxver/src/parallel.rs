//! Parallel work whose result does not depend on the thread count.

use rayon::prelude::*;

/// Maps `items` on all cores. The error returned is that of the first item that fails.
pub(crate) fn try_par_map<Items: IntoParallelIterator, T: Send, E: Send>(
    items: Items,
    map: impl Fn(Items::Item) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    items.into_par_iter().map(map).collect::<Vec<_>>().into_iter().collect()
}
