//! The kernels' interfaces in Rust: a module for each file, with a function for each kernel, the
//! structs that kernels take, and the exported constants. `src/kernels.rs` lists the types.

use std::collections::{BTreeMap, BTreeSet};

use crate::declarations::{self, Kernel, Type, Variable};
use crate::program::{Program, Struct, Values, list};
use crate::sources::{File, Sources};

/// Each C++ type that needs no definition, with its name in Rust.
const BUILT_IN: [(&str, &str); 13] = [
    ("bool", "bool"),
    ("u8", "u8"),
    ("u16", "u16"),
    ("i32", "i32"),
    ("u32", "u32"),
    ("i64", "i64"),
    ("u64", "u64"),
    ("float", "f32"),
    ("double", "f64"),
    ("WideOffset", "WideOffset"),
    ("Value", "T"),
    ("Real", "<T as Scalar>::Real"),
    ("Stored", "S"),
];

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|&(built_in, _)| built_in == name)
}

pub fn generate(sources: &Sources, programs: &[Program]) -> String {
    // By module. Several programs give the same items for a header that they share.
    let mut modules: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for program in programs {
        for &file in &program.files {
            let items = modules.entry(file.name()).or_default();
            items.extend(imports(sources, file));
            items.extend(declarations::constants(&file.code).into_iter().map(constant));
        }
        let binder = Binder(program);
        for definition in &program.structs {
            modules.entry(definition.file.name()).or_default().insert(binder.define(definition));
        }
        let items = modules.entry(program.file.name()).or_default();
        items.insert(binder.program());
        items.extend(program.kernels.iter().enumerate().map(|(at, it)| binder.kernel(at, it)));
    }
    let portable = programs.iter().filter(|program| program.file.folder() != "simulator");
    let all: Vec<String> = portable.map(|it| format!("&{}::PROGRAM", path_of(it.file))).collect();
    format!(
        "{}#[cfg(all(test, feature = \"test-hooks\"))]\npub(crate) static ALL: &[&Program] = &[{}];\n",
        nest(&modules, ""),
        all.join(", ")
    )
}

/// The modules whose names start with `folder`.
fn nest(modules: &BTreeMap<&str, BTreeSet<String>>, folder: &str) -> String {
    let inside = modules.keys().filter_map(|name| name.strip_prefix(folder)?.split('/').next());
    let module = |name: &str| {
        let items = modules.get(format!("{folder}{name}").as_str()).into_iter().flatten();
        let only_in_tests = folder.is_empty() && ["tests", "simulator"].contains(&name);
        format!(
            "{}pub(crate) mod {name} {{\n{}{}}}\n",
            if only_in_tests { "#[cfg(test)] #[allow(dead_code)] " } else { "" },
            items.cloned().collect::<String>(),
            nest(modules, &format!("{folder}{name}/")),
        )
    };
    inside.collect::<BTreeSet<_>>().into_iter().map(module).collect()
}

fn path_of(file: &File) -> String {
    format!("crate::kernels::{}", file.name().replace('/', "::"))
}

/// A module sees what its file sees.
fn imports(sources: &Sources, file: &File) -> Vec<String> {
    let headers = sources.expand(file).1.into_iter().filter(|it| it.name() != file.name());
    let paths = headers.map(path_of).chain(["crate::kernels::prelude".into()]);
    paths.map(|path| format!("use {path}::*;\n")).collect()
}

fn constant((name, expression): (&str, &str)) -> String {
    if expression.contains("sizeof(Value)") {
        let expression = expression.replace("sizeof(Value)", "size_of::<T>()");
        format!("pub(crate) const fn {}<T>() -> usize {{ {expression} }}\n", name.to_lowercase())
    } else {
        format!("pub(crate) const {name}: usize = {expression};\n")
    }
}

struct Binder<'a>(&'a Program<'a>);

impl Binder<'_> {
    /// Whether `test` holds for a field of the struct `name`, at any depth.
    fn has_field(&self, name: &str, test: &dyn Fn(&Variable) -> bool) -> bool {
        let definition = self.0.structs.iter().find(|it| it.name == name);
        let mut fields = definition.into_iter().flat_map(|it| &it.fields);
        fields.any(|field| test(field) || self.has_field(field.inner_type(), test))
    }

    /// Whether a struct refers to memory. Any other is plain data, with the same layout in Rust.
    fn is_view(&self, name: &str) -> bool {
        self.has_field(name, &|field| field.written_type.ends_with('*'))
    }

    /// The generic parameters of a struct, each with the bound that an `impl` needs if `bounded`.
    fn generics(&self, name: &str, bounded: bool) -> String {
        let uses = |inner: &'static str| self.has_field(name, &|it| it.inner_type() == inner);
        let bound = |text: &str| if bounded { text.to_owned() } else { text[..1].to_owned() };
        let generics = [
            self.is_view(name).then(|| "'a".to_owned()),
            uses("Real").then(|| bound("T: Scalar")).or(uses("Value").then(|| bound("T: Pod"))),
            uses("Stored").then(|| bound("S: Pod")),
        ];
        format!("<{}>", generics.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    fn named(&self, name: &str) -> String {
        let built_in = BUILT_IN.iter().find(|&&(built_in, _)| built_in == name);
        built_in.map_or_else(|| format!("{name}{}", self.generics(name, false)), |it| it.1.into())
    }

    /// The type in which Rust hands a parameter, or a field of a view, over.
    fn given_type(&self, variable: &Variable) -> String {
        match variable.form() {
            Type::Plain("u32" | "i64") | Type::Known("u32") => "usize".into(),
            Type::Plain(name) | Type::Known(name) => self.named(name),
            Type::Pointer(name) => format!("ViewMut<'a, {}>", self.named(name)),
            Type::ConstPointer(name) => format!("View<'a, {}>", self.named(name)),
        }
    }

    /// The statement that appends `value` to `arguments`, as C++ lays `variable` out.
    fn encode(&self, variable: &Variable, value: &str) -> String {
        match variable.form() {
            Type::Plain(name @ ("u32" | "i64")) => {
                format!("arguments.put(narrowed::<{name}>({value}));")
            }
            Type::Known("u32") => format!("arguments.put_known(narrowed::<u32>({value}));"),
            Type::Plain("bool") => format!("arguments.put(u8::from({value}));"),
            Type::Known(_) => format!("arguments.put_known({value});"),
            Type::Plain(name) if !self.is_view(name) => format!("arguments.put({value});"),
            _ => format!("{value}.encode(arguments);"),
        }
    }

    fn define(&self, Struct { name, fields, file }: &Struct<'_>) -> String {
        // A GPU aligns a complex value more strictly than the host does.
        let is_value = |field: &Variable| field.written_type == "Value";
        assert!(
            !self.has_field(name, &is_value) || fields.iter().all(is_value),
            "{}: `{name}` mixes a `Value` with other fields, so its layout differs among devices",
            file.path
        );
        let (bounded, generics) = (self.generics(name, true), self.generics(name, false));
        if !self.is_view(name) {
            let fields = list(fields, |it| {
                format!("pub(crate) {}: {}", it.name, self.named(&it.written_type))
            });
            // The derive rejects padding, but also every generic struct.
            let (derived, by_hand) = match generics.as_str() {
                "<>" => ("Pod", String::new()),
                _ => ("", format!("unsafe impl{bounded} Pod for {name}{generics} {{}}")),
            };
            return format!(
                "#[derive(Clone, Copy, Debug, Default, PartialEq, Zeroable, {derived})] #[repr(C)]
                 pub(crate) struct {name}{generics} {{ {fields} }} {by_hand}\n"
            );
        }
        let writes = self.has_field(name, &|field| matches!(field.form(), Type::Pointer(_)));
        let declared =
            list(fields, |it| format!("pub(crate) {}: {}", it.name, self.given_type(it)));
        let encoded = fields.iter().map(|it| self.encode(it, &format!("self.{}", it.name)));
        format!(
            "#[derive(Default{})] pub(crate) struct {name}{bounded} {{ {declared} }}
             impl{bounded} Encode for {name}{generics} {{
                 fn encode(self, arguments: &mut Arguments) {{
                     arguments.align_for_view(); {} arguments.align_for_view();
                 }}
             }}\n",
            if writes { "" } else { ", Clone, Copy" },
            encoded.collect::<String>(),
        )
    }

    /// The generic parameters that pick an instance, and the expression for its `ValueKind`.
    fn value_parameters(&self) -> (&'static str, &'static str) {
        match self.0.values {
            Values::None => ("", "ValueKind::NONE"),
            Values::BySize => ("T: Pod", "const { ValueKind::of_size::<T>() }"),
            Values::ByType => ("T: Scalar", "const { ValueKind::of_type::<T, T>() }"),
            Values::ByTypeAndStorage => {
                ("T: Scalar, S: Scalar", "const { ValueKind::of_type::<T, S>() }")
            }
        }
    }

    fn program(&self) -> String {
        let Program { file, source, kernels, group_threads, values, .. } = self.0;
        let (generics, kind) = self.value_parameters();
        format!(
            "#[allow(dead_code)]
             pub(crate) const GROUP_THREADS: usize = {group_threads};
             pub(crate) static PROGRAM: Program = Program {{
                 name: {:?}, source: {source:?}, entry_points: {:?}, kernels: &[{}],
                 group_threads: {group_threads}, value_kinds: &[{}],
             }};
             #[allow(dead_code)]
             pub(crate) fn instance<{generics}>() -> Instance {{ Instance::general(&PROGRAM, {kind}) }}\n",
            file.name(),
            self.0.entry_points(),
            list(kernels, |kernel| format!("{:?}", kernel.name)),
            list(&values.kinds(), |kind| format!("ValueKind::new{kind:?}")),
        )
    }

    fn kernel(&self, position: usize, Kernel { name, parameters, is_hot }: &Kernel) -> String {
        let converts =
            |it: &Variable| it.written_type.ends_with('*') || self.is_view(it.inner_type());
        let declared = list(parameters, |it| match converts(it) {
            true => format!("{}: impl Into<{}>", it.name, self.given_type(it)),
            false => format!("{}: {}", it.name, self.given_type(it)),
        });
        let encoded = parameters.iter().map(|it| {
            let value = format!("{}{}", it.name, if converts(it) { ".into()" } else { "" });
            format!("arguments.start_parameter(); {}", self.encode(it, &value))
        });
        let (generics, kind) = self.value_parameters();
        format!(
            "pub(crate) unsafe fn {name}<'a, {generics}>(launch: Launch<'_>, {declared}) -> Result<()> {{
                 let mut all_arguments = Arguments::default();
                 let arguments = &mut all_arguments;
                 {}
                 unsafe {{ launch.run(Instance::general(&PROGRAM, {kind}), {position}, {is_hot}, all_arguments) }}
             }}\n",
            encoded.collect::<String>(),
        )
    }
}
