//! Reads what a kernel file shares with Rust: kernels, structs and exported constants.
//!
//! This knows only the little C++ that an interface needs, laid out by clang-format. The host's
//! compiler checks every struct that is read here: see `Program::assertions`.

/// A parameter of a kernel, or a field of a struct.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// As it is written, such as `Value const*`.
    pub written_type: String,
}

/// The form of a variable's type, with the name of the type inside it.
pub enum Type<'a> {
    Plain(&'a str),
    Known(&'a str),
    Pointer(&'a str),
    ConstPointer(&'a str),
}

impl Variable {
    /// Reads `TYPE name` or `TYPE first, second`.
    fn declared_by(declaration: &str) -> Vec<Self> {
        let declaration = declaration.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut names = declaration.split(", ");
        let Some((written_type, first)) = names.next().and_then(|it| it.rsplit_once(' ')) else {
            panic!("cannot read the declaration `{declaration}`")
        };
        let variable = |name: &str| Self { name: name.into(), written_type: written_type.into() };
        [first].into_iter().chain(names).map(variable).collect()
    }

    pub fn form(&self) -> Type<'_> {
        let written = self.written_type.as_str();
        let known = || written.strip_prefix("Known<")?.strip_suffix('>');
        (written.strip_suffix(" const*").map(Type::ConstPointer))
            .or_else(|| written.strip_suffix('*').map(Type::Pointer))
            .or_else(|| known().map(Type::Known))
            .unwrap_or(Type::Plain(written))
    }

    pub fn inner_type(&self) -> &str {
        let (Type::Plain(name)
        | Type::Known(name)
        | Type::Pointer(name)
        | Type::ConstPointer(name)) = self.form();
        name
    }
}

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Variable>,
    /// Whether a GPU compiles it again for large arguments.
    pub is_hot: bool,
}

/// The text that follows `start` wherever that begins a line.
fn after_each<'a>(code: &'a str, start: &str) -> Vec<&'a str> {
    let start = format!("\n{start}");
    code.match_indices(&start).map(|(at, _)| &code[at + start.len()..]).collect()
}

pub fn kernels(code: &str) -> Vec<Kernel> {
    let read = |(rest, is_hot): (&str, bool)| {
        let (name, rest) = rest.split_once('(')?;
        let parameters = rest.split_once(')')?.0.split(',').flat_map(Variable::declared_by);
        Some(Kernel { name: name.into(), parameters: parameters.collect(), is_hot })
    };
    let plain = after_each(code, "KERNEL ").into_iter().map(|rest| (rest, false));
    let hot = after_each(code, "HOT_KERNEL ").into_iter().map(|rest| (rest, true));
    plain.chain(hot).filter_map(read).collect()
}

/// The name and the expression of each `EXPORTED constexpr u32`.
pub fn constants(code: &str) -> Vec<(&str, &str)> {
    let lists = after_each(code, "EXPORTED constexpr u32 ").into_iter();
    let definitions = lists.flat_map(|rest| rest.split(';').next().unwrap_or(rest).split(','));
    let pairs = definitions.filter_map(|definition| definition.split_once('='));
    pairs.map(|(name, expression)| (name.trim(), expression.trim())).collect()
}

/// The fields of the struct `name`, if `code` defines it.
pub fn fields(code: &str, name: &str) -> Option<Vec<Variable>> {
    let body = after_each(code, "struct ").into_iter().find_map(|rest| {
        let (head, body) = rest.split_once(" {")?;
        (head.rsplit(' ').next() == Some(name)).then_some(body)
    })?;
    // At the struct's own depth, a method ends with its brace, and a field with a semicolon.
    let (mut fields, mut statement, mut depth) = (Vec::new(), String::new(), 0);
    for character in body.chars() {
        match (character, depth) {
            ('}', 0) => break,
            ('{', _) => depth += 1,
            ('}', _) => (depth, statement) = (depth - 1, String::new()),
            (';', 0) if statement.trim_start().starts_with("static ") => statement.clear(),
            (';', 0) => fields.extend(Variable::declared_by(&std::mem::take(&mut statement))),
            _ => statement.push(character),
        }
    }
    Some(fields)
}
