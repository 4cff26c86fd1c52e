//! Moves the files that a call reads or writes into the test's temporary folder.

use evertest_proto::{CollaboratorCall, Value, collaborator_call::Outcome, value::Kind};

use super::Fixture;
use crate::{
    java::{
        expr::{Expr, Statement, Variables},
        types::{LIST, PATH, STRING, generic, named},
    },
    synthesis::context::Context,
    test::temporary_folder,
    values::{compare::View, stand_ins::text_of},
};

const FILES: &str = "java.nio.file.Files";

pub fn is_file_access(call: &CollaboratorCall) -> bool {
    call.collaborator.is_none() && call.method.as_ref().is_some_and(|method| method.class_name == FILES)
}

/// Makes the fixture write each file that the call reads, and point its inputs at those.
pub fn relocate_files(cx: &Context, fixture: &mut Fixture) {
    let (declaration, folder) = Variables::series(8).declare("folder", named(PATH), temporary_folder());
    let texts =
        Vec::from_iter(fixture.exprs_mut().flat_map(|it| Vec::from_iter(it.all().into_iter().filter_map(text_in))));
    let mut steps = Vec::new();
    for call in cx.capture.collaborator_calls.iter().filter(|call| is_file_access(call)) {
        let Some(path) = call.arguments.iter().flat_map(|it| &it.arguments).find_map(text_of) else { continue };
        // The input names either the file, or a folder that it is in.
        let roots = texts.iter().filter(|text| text.len() > 1 && format!("{path}/").starts_with(&format!("{text}/")));
        let Some(root) = roots.max_by_key(|root| root.len()) else { continue };
        let name = if *root == path { path.rsplit('/').next().unwrap_or(&path) } else { &path[root.len() + 1..] };
        if name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            continue;
        }
        let resolved =
            |name: &str| on_path(folder.clone(), &format!("resolve({STRING})"), vec![Expr::text(name)], PATH);
        if let Some((parent, _)) = name.rsplit_once('/') {
            let attributes = Expr::Array("java.nio.file.attribute.FileAttribute".into(), Vec::new());
            steps.push(files(
                &format!("createDirectories({PATH},java.nio.file.attribute.FileAttribute...)"),
                vec![resolved(parent), attributes],
                PATH,
            ));
        }
        let place = if *root == path { resolved(name) } else { folder.clone() };
        fixture.exprs_mut().for_each(|expr| expr.replace(&mut |part| moved(part, root, &place)));
        match &call.outcome {
            Some(Outcome::Answer(content)) => steps.extend(write(cx, resolved(name), content)),
            _ => fixture.written_files.push(read(cx, resolved(name))),
        }
    }
    if !steps.is_empty() || !fixture.written_files.is_empty() {
        // Writing a file returns its path, which may be just what a variable is to hold.
        steps.retain(|step| {
            let same =
                fixture.setup.iter_mut().find(|it| it.variable().is_some() && Some(&it.expr()) == step.parts().first());
            same.map(|statement| statement.expr_mut().clone_from(step)).is_none()
        });
        fixture.setup.splice(..0, [declaration].into_iter().chain(steps.into_iter().map(Statement::Do)));
    }
}

/// Returns what takes the place of a path, a file or a string that names `root`.
fn moved(part: &Expr, root: &str, place: &Expr) -> Option<Expr> {
    let names_it = |expr: &Expr| text_in(expr).is_some_and(|text| text == root);
    match part {
        Expr::Invoke(made) if made.arguments.first().is_some_and(names_it) && made.target.is_none() => {
            match made.ty.name.as_str() {
                PATH => Some(place.clone()),
                "java.io.File" if made.arguments.len() == 1 => {
                    Some(on_path(place.clone(), "toFile()", Vec::new(), "java.io.File"))
                }
                _ => None,
            }
        }
        _ => names_it(part).then(|| on_path(place.clone(), "toString()", Vec::new(), STRING)),
    }
}

fn write(cx: &Context, path: Expr, content: &Value) -> Option<Expr> {
    let node = View::of(cx.before, Some(content)).node().filter(|node| !node.cut && node.length.is_none())?;
    let options = Expr::Array("java.nio.file.OpenOption".into(), Vec::new());
    let (member, content) = match str::from_utf8(&node.data) {
        Ok(text) if cx.request.release >= 11 => {
            ("writeString(java.nio.file.Path,java.lang.CharSequence", Expr::text(text))
        }
        _ => ("write(java.nio.file.Path,byte[]", Expr::Bytes(node.data.clone())),
    };
    Some(files(&format!("{member},java.nio.file.OpenOption...)"), vec![path, content, options], PATH))
}

/// Reads a file by lines, so that the test holds whatever a machine ends its lines with.
fn read(cx: &Context, path: Expr) -> Expr {
    let ty = cx.classes.nameable(&generic(LIST, vec![named(STRING)]));
    files(&format!("readAllLines({PATH})"), vec![path], LIST).with(|it| it.ty = ty)
}

fn files(member: &str, arguments: Vec<Expr>, ty: &str) -> Expr {
    Expr::jdk(&format!("{FILES}#{member}"), None, arguments, named(ty))
        .with(|it| it.throws.push("java.io.IOException".into()))
}

fn on_path(path: Expr, member: &str, arguments: Vec<Expr>, ty: &str) -> Expr {
    Expr::jdk(&format!("{PATH}#{member}"), Some(path), arguments, named(ty))
}

fn text_in(expr: &Expr) -> Option<String> {
    if let Expr::Literal(Value { kind: Some(Kind::Text(text)) }) = expr { Some(text.to_string()) } else { None }
}
