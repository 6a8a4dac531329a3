//! A program: one `.hip` file with its headers, which is compiled as a whole.

use crate::declarations::{self, Kernel, Variable};
use crate::sources::{File, Sources};

const DEFAULT_GROUP_THREADS: u32 = 128;

/// `ValueKind` of the runtime: the bytes of a value, whether it is complex, and whether the matrix
/// stores its entries in half as many.
pub type ValueKind = (u32, bool, bool);

/// How a program depends on its values. That shows in the macros that it reads.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Values {
    None,
    BySize,
    ByType,
    ByTypeAndStorage,
}

impl Values {
    /// The program is compiled once for each.
    pub fn kinds(self) -> Vec<ValueKind> {
        let types = [(4, false, false), (8, false, false), (8, true, false), (16, true, false)];
        match self {
            Self::None => vec![(0, false, false)],
            Self::BySize => [4, 8, 16].map(|bytes| (bytes, false, false)).into(),
            Self::ByType => types.into(),
            Self::ByTypeAndStorage => [&types[..], &[(8, false, true), (16, true, true)]].concat(),
        }
    }
}

/// A struct that a kernel takes, or points to.
pub struct Struct<'a> {
    pub name: String,
    pub file: &'a File,
    pub fields: Vec<Variable>,
}

pub struct Program<'a> {
    pub file: &'a File,
    /// The file and its headers.
    pub files: Vec<&'a File>,
    pub source: String,
    pub kernels: Vec<Kernel>,
    pub structs: Vec<Struct<'a>>,
    pub group_threads: u32,
    pub values: Values,
}

impl<'a> Program<'a> {
    pub fn new(sources: &'a Sources, file: &'a File) -> Self {
        let (source, files) = sources.expand(file);
        let reads = |name| files.iter().any(|file| file.code.contains(name));
        let values = [
            ("STORES_SINGLES", Values::ByTypeAndStorage),
            ("VALUE_IS_COMPLEX", Values::ByType),
            ("VALUE_BYTES", Values::BySize),
        ];
        let values = values.into_iter().find(|&(name, _)| reads(name));
        let threads = |line: &str| line.strip_prefix("#define GROUP_THREADS ")?.trim().parse().ok();
        let kernels = declarations::kernels(&file.code);
        let mut structs = Vec::new();
        for parameter in kernels.iter().flat_map(|kernel| &kernel.parameters) {
            collect_structs(parameter, &files, &mut structs);
        }
        Self {
            group_threads: file.code.lines().find_map(threads).unwrap_or(DEFAULT_GROUP_THREADS),
            values: values.map_or(Values::None, |(_, values)| values),
            file,
            files,
            source,
            kernels,
            structs,
        }
    }

    /// The functions that a GPU launches. `platform/gpu.h` says what they add to the kernels.
    pub fn entry_points(&self) -> String {
        let entry = |Kernel { name, parameters, .. }: &Kernel| {
            let declared = list(parameters, |it| format!("{} {}", it.written_type, it.name));
            let passed = list(parameters, |it| it.name.clone());
            format!(
                "ENTRY {name}(Grid grid, {declared}) {{ if (grid.runs()) ::{name}({passed}); }}\n"
            )
        };
        format!("namespace entry {{\n{}}}\n", self.kernels.iter().map(entry).collect::<String>())
    }

    /// C++ that compiles only if each struct has just the fields that were read, in that order.
    pub fn assertions(&self) -> String {
        let check = |Struct { name, fields, .. }: &Struct<'_>| {
            let same = |Variable { name: field, written_type }: &Variable| {
                format!(
                    "static_assert(std::is_same_v<decltype({field}), {written_type}> &&
                                   std::is_same_v<decltype({name}::{field}), {written_type}>);\n"
                )
            };
            let (names, types) = (list(fields, |it| it.name.clone()), fields.iter().map(same));
            format!(
                "[[maybe_unused]] void check_fields({name}& whole) {{
                     [[maybe_unused]] auto& [{names}] = whole;\n{}}}\n",
                types.collect::<String>()
            )
        };
        self.structs.iter().map(check).collect()
    }
}

/// Adds the structs that `variable` refers to, each after those of its own fields.
fn collect_structs<'a>(variable: &Variable, files: &[&'a File], found: &mut Vec<Struct<'a>>) {
    let name = variable.inner_type();
    if crate::bindings::is_built_in(name) || found.iter().any(|earlier| earlier.name == name) {
        return;
    }
    let defined =
        files.iter().find_map(|&file| Some((file, declarations::fields(&file.code, name)?)));
    let Some((file, fields)) = defined else {
        panic!("{}: `{}` has a type that Rust cannot pass: {name}", files[0].path, variable.name)
    };
    fields.iter().for_each(|field| collect_structs(field, files, found));
    found.push(Struct { name: name.into(), file, fields });
}

pub fn list<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(", ")
}
