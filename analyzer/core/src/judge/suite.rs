//! The baseline: what the project's own tests exercise, indexed for comparing behaviours with it.

use std::collections::{BTreeSet, HashMap};

use evertest_proto::{Behaviour, MethodId, Path, Thrown};

#[derive(Default)]
pub struct Suite {
    /// The branches that tests take, by method and fingerprint, since branch numbers mean nothing in another version of
    /// the code.
    branches: HashMap<(MethodId, u64), BTreeSet<u32>>,
    behaviours: HashMap<MethodId, Vec<Exercised>>,
}

/// A behaviour, and some tests that show it.
pub struct Exercised {
    pub behaviour: Behaviour,
    pub tests: Vec<String>,
}

impl Suite {
    pub fn new(exercised: impl IntoIterator<Item = Exercised>) -> Suite {
        let mut suite = Suite::default();
        for exercised in exercised {
            for path in &exercised.behaviour.paths {
                let key = (path.method.clone().unwrap_or_default(), path.fingerprint);
                suite.branches.entry(key).or_default().extend(&path.branches);
            }
            suite.behaviours.entry(exercised.behaviour.focal().clone()).or_default().push(exercised);
        }
        suite
    }

    pub fn misses(&self, path: &Path) -> Vec<u32> {
        let taken = self.branches.get(&(path.method.clone().unwrap_or_default(), path.fingerprint));
        path.branches.iter().copied().filter(|branch| !taken.is_some_and(|taken| taken.contains(branch))).collect()
    }

    /// The suite's behaviours of the same method, in the same version, that end the same way.
    pub fn ending_like<'a>(&'a self, behaviour: &'a Behaviour) -> impl Iterator<Item = &'a Exercised> {
        self.of_method(behaviour).filter(|other| {
            let ends_alike = match (&other.behaviour.thrown, &behaviour.thrown) {
                (Some(theirs), Some(own)) => theirs.is_like(own),
                (theirs, own) => theirs == own,
            };
            fingerprint(&other.behaviour) == fingerprint(behaviour) && ends_alike
        })
    }

    /// Finds a test that passes although this method throws this type of exception from the same place.
    pub fn expecting<'a>(&'a self, behaviour: &Behaviour) -> Option<&'a str> {
        // The place is compared by method alone, so that the answer outlives edits to that method.
        let kind = |thrown: &Thrown| {
            let Thrown { r#type, site, .. } = thrown.root();
            (r#type, site.map(|site| site.method))
        };
        let wanted = kind(behaviour.thrown.as_ref()?);
        let same = self
            .of_method(behaviour)
            .filter(|other| other.behaviour.thrown.as_ref().map(kind).as_ref() == Some(&wanted));
        same.flat_map(|other| &other.tests).map(String::as_str).find(|test| !test.is_empty())
    }

    /// The tests that run the same method.
    pub fn tests_of(&self, behaviour: &Behaviour) -> Vec<&str> {
        let tests = self.of_method(behaviour).flat_map(|other| &other.tests).map(String::as_str);
        BTreeSet::from_iter(tests).into_iter().collect()
    }

    /// Returns one path for each version of each method that the suite runs, with all the branches that it takes there.
    pub fn paths(&self) -> impl Iterator<Item = Path> {
        self.branches.iter().map(|((method, fingerprint), branches)| Path {
            method: Some(method.clone()),
            fingerprint: *fingerprint,
            branches: branches.iter().copied().collect(),
        })
    }

    /// Returns all behaviours, in no particular order.
    pub fn exercised(&self) -> impl Iterator<Item = &Exercised> {
        self.behaviours.values().flatten()
    }

    /// Whether the suite runs this method, in any version.
    pub fn reaches(&self, method: &MethodId) -> bool {
        self.behaviours.contains_key(method)
    }

    /// Whether the suite ran this method only as it was before a change.
    pub fn predates(&self, behaviour: &Behaviour) -> bool {
        let mut versions = self.of_method(behaviour).map(|other| fingerprint(&other.behaviour)).peekable();
        versions.peek().is_some() && versions.all(|version| version != fingerprint(behaviour))
    }

    fn of_method<'a>(&'a self, behaviour: &Behaviour) -> impl Iterator<Item = &'a Exercised> + use<'a> {
        self.behaviours.get(behaviour.focal()).into_iter().flatten()
    }
}

/// Whether `paths` take every branch that `wanted` do.
pub fn covers(paths: &[Path], wanted: &[Path]) -> bool {
    wanted.iter().all(|wanted| {
        paths.iter().any(|path| {
            path.method == wanted.method && wanted.branches.iter().all(|branch| path.branches.contains(branch))
        })
    })
}

fn fingerprint(behaviour: &Behaviour) -> Option<u64> {
    behaviour.paths.first().map(|path| path.fingerprint)
}
