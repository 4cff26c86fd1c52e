//! Divides work on a project among its modules.

use std::{
    collections::{BTreeMap, HashSet},
    thread::{self, Scope, ScopedJoinHandle},
};

use anyhow::{Result, anyhow, bail};
use evertest_config::{ConfigError, Redact};
use evertest_core::java::{Jvm, classes::flag};
use evertest_project::Project;
use evertest_proto::{MethodId, covers};

use super::ModuleContext;

/// Comparing and rebuilding values recurse along a scenario's references, which may form a chain of 100,000.
const STACK_BYTES: usize = 512 << 20;

/// The modules of a project, and which of them holds each watched class.
pub struct ModuleContexts<'a> {
    pub project: Project,
    watched: evertest_config::Project,
    redact: &'a Redact,
    /// Maps the name of each watched class to the index of its module in `project.modules`.
    module_of_class: BTreeMap<String, usize>,
    pub(crate) mentioned: HashSet<String>,
    verifier_jar: &'a [u8],
}

impl<'a> ModuleContexts<'a> {
    pub fn of(
        project: Project,
        watched: evertest_config::Project,
        redact: &'a Redact,
        verifier_jar: &'a [u8],
    ) -> Result<Self> {
        let (mut module_of_class, mentioned) = (project.classes(&watched)?, project.mentioned_classes()?);
        module_of_class.retain(|name, _| watched.watches(name));
        Ok(ModuleContexts { project, watched, redact, module_of_class, mentioned, verifier_jar })
    }

    /// Calls `work` for one module after another, with the items whose class is in that module, on a thread with a deep
    /// stack. An item whose class no longer exists goes to the module of the first watched class.
    pub fn each<T: Sync>(
        &self,
        items: &[T],
        class_of: impl Fn(&T) -> &str,
        mut work: impl FnMut(&ModuleContext, &[&T]) -> Result<()> + Send,
    ) -> Result<()> {
        let module_of = |item| self.module_of_class.get(class_of(item)).or(self.module_of_class.values().next());
        for (index, module) in self.project.modules.iter().enumerate() {
            let own = Vec::from_iter(items.iter().filter(|item| module_of(item) == Some(&index)));
            let Self { watched, redact, project, mentioned, verifier_jar, .. } = self;
            if !own.is_empty()
                && let Some(context) = ModuleContext::open(watched, redact, project, module, mentioned, verifier_jar)?
            {
                thread::scope(|scope| join(spawn_with_deep_stack(scope, || work(&context, &own))?))?;
            }
        }
        Ok(())
    }

    /// Lists the methods in these packages, classes or methods that a test can call. No scopes means the whole project.
    pub(crate) fn focal_methods(&self, scopes: &[String]) -> Result<Vec<MethodId>> {
        let scopes = if scopes.is_empty() { &[String::new()] } else { scopes };
        let is_wanted =
            |class: &&String| scopes.iter().any(|scope| covers(scope.split('#').next().unwrap_or_default(), class));
        let (classes, mut methods) = (Vec::from_iter(self.module_of_class.keys().filter(is_wanted)), Vec::new());
        self.each(
            &classes,
            |name| name,
            |context, own| {
                let session = context.session()?;
                for class in own.iter().filter_map(|name| session.verifier.class(name)) {
                    let is_callable = |id: &MethodId| !(id.is_constructor() && class.modifiers & flag::ABSTRACT != 0);
                    let focal =
                        class.methods.iter().filter(|method| method.is_focal).filter_map(|method| method.id.clone());
                    methods.extend(
                        focal.filter(|id| is_callable(id) && scopes.iter().any(|scope| covers(scope, &id.to_string()))),
                    );
                }
                Ok(())
            },
        )?;
        if let Some(scope) = scopes.iter().find(|scope| !methods.iter().any(|id| covers(scope, &id.to_string()))) {
            bail!(ConfigError(format!(
                "{scope:?} has no method that a test can call. Write one as com.acme.Pricing#total"
            )));
        }
        Ok(methods)
    }
}

/// Starts a thread on which scenarios may be compared and rebuilt.
pub fn spawn_with_deep_stack<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> std::io::Result<ScopedJoinHandle<'s, T>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
}

/// Waits for a thread, and turns its panic into an error.
pub fn join<T>(thread: ScopedJoinHandle<Result<T>>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("the analyzer has a bug, which it has printed. Please report it"))?
}
