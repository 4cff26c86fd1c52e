//! What an analysis has looked at, so that only an edit to one of those things puts it out of date.

use std::{cell::RefCell, collections::HashMap, hash::Hash};

use rustc_hash::FxHashSet;

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

/// The keys of some [`Dependency`]s.
pub type Dependencies = FxHashSet<u64>;

/// One part of a project or of its baseline. It need not exist, since its absence may matter too.
#[derive(Clone, Copy)]
pub enum Dependency<'a> {
    /// A class file, a source or a resource, by its path below its root folder.
    File(&'a str),
    /// The class file of the class with this name.
    Class(&'a str),
    /// Whether the project's code refers to this class.
    Mention(&'a str),
    /// How the suite calls the methods of this class, and in which tests.
    SuiteCalls(&'a str),
    /// Which branches of this class the suite takes.
    SuiteBranches(&'a str),
    /// All of the code, for a run that ended before it could tell what it had used.
    Everything,
}

/// Collects the dependencies of the work that one thread is doing.
#[derive(Default)]
pub struct DependencyLog {
    current: RefCell<Dependencies>,
    /// All work depends on these from now on.
    lasting: RefCell<Dependencies>,
}

/// A cache whose answers add the same dependencies to the log as the work that they save.
pub struct Cache<K, V>(RefCell<HashMap<K, (V, Dependencies)>>);

impl Dependency<'_> {
    /// The key of a file is the same as in the verifier's `FileUsage`.
    pub fn key(self) -> u64 {
        let text = match self {
            Dependency::File(path) => path.into(),
            Dependency::Class(name) => name.replace('.', "/") + ".class",
            Dependency::Mention(name) => format!("/mention/{name}"),
            Dependency::SuiteCalls(name) => format!("/calls/{name}"),
            Dependency::SuiteBranches(name) => format!("/branches/{name}"),
            Dependency::Everything => "/".into(),
        };
        text.bytes().fold(FNV_OFFSET, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME))
    }
}

impl DependencyLog {
    pub fn note(&self, dependency: Dependency) {
        self.note_keys(&[dependency.key()]);
    }

    pub fn note_keys<'k>(&self, keys: impl IntoIterator<Item = &'k u64>) {
        self.current.borrow_mut().extend(keys);
    }

    pub fn note_lasting(&self, keys: &[u64]) {
        self.lasting.borrow_mut().extend(keys);
    }

    /// Does some work, and adds what it depends on to `found`.
    pub fn collect<T>(&self, found: &mut Dependencies, work: impl FnOnce() -> T) -> T {
        let outer = self.current.replace(std::mem::take(found));
        let outcome = work();
        *found = self.current.replace(outer);
        found.extend(self.lasting.borrow().iter());
        outcome
    }
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(RefCell::default())
    }
}

impl<K: Eq + Hash + Clone, V: Clone> Cache<K, V> {
    /// Returns the value for a key, which `find` is asked for once. An error is not kept.
    pub fn get<E>(&self, key: &K, log: &DependencyLog, find: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some((value, dependencies)) = self.0.borrow().get(key) {
            log.note_keys(dependencies);
            return Ok(value.clone());
        }
        let mut dependencies = Dependencies::default();
        let value = log.collect(&mut dependencies, find);
        log.note_keys(&dependencies);
        let value = value?;
        self.0.borrow_mut().insert(key.clone(), (value.clone(), dependencies));
        Ok(value)
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cached_answer_brings_its_dependencies() {
        let (log, cache) = (DependencyLog::default(), Cache::default());
        let ask = |answer| {
            let find = || {
                log.note(Dependency::Class("shop.Till"));
                Ok::<_, ()>(answer)
            };
            let mut found = Dependencies::default();
            (log.collect(&mut found, || cache.get(&"key", &log, find)), found)
        };
        let expected = (Ok(1), Dependencies::from_iter([Dependency::File("shop/Till.class").key()]));
        assert_eq!([ask(1), ask(2)], [expected.clone(), expected]);
    }
}
