//! Finds what a method does with the times that it reads from the clock.

use evertest_core::java::TimeUse;
use evertest_proto::MethodId;
use tree_sitter::Node;

use crate::{SourceFile, syntax::descendants};

const COMPARISONS: [&str; 2] = ["isAfter", "isBefore"];
/// A time that is moved by a fixed amount still passes another only once.
const SHIFTS: [&str; 2] = ["minus", "plus"];

impl SourceFile {
    /// Returns one use for each call of `now` in a method. A lambda's calls count for the method around it.
    pub fn uses_of_the_time(&self, method: &MethodId) -> Vec<TimeUse> {
        let Some(declaration) = self.declaration(method) else { return Vec::new() };
        let reads = descendants(declaration).filter(|it| self.called(*it) == "now");
        reads
            .map(|read| if self.is_only_compared(read, declaration) { TimeUse::Compared } else { TimeUse::Other })
            .collect()
    }

    fn is_only_compared(&self, time: Node, declaration: Node) -> bool {
        let Some(user) = time.parent() else { return false };
        match user.kind() {
            "argument_list" => user.parent().is_some_and(|call| COMPARISONS.contains(&self.called(call))),
            "method_invocation" if SHIFTS.iter().any(|verb| self.called(user).starts_with(verb)) => {
                self.is_only_compared(user, declaration)
            }
            "method_invocation" => COMPARISONS.contains(&self.called(user)),
            "variable_declarator" => {
                let is_later_use = |it: &Node| {
                    it.start_byte() >= user.end_byte() && self.syntax.text_of(*it) == self.syntax.name_of(user)
                };
                descendants(declaration).filter(is_later_use).all(|it| self.is_only_compared(it, declaration))
            }
            _ => false,
        }
    }

    /// Returns the name of the method that a node calls, which is empty if it is no call.
    fn called(&self, node: Node) -> &str {
        if node.kind() == "method_invocation" { self.syntax.name_of(node) } else { "" }
    }
}
