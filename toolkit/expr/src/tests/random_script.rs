//! Writes scripts that are well typed and that end, out of all that the compiler covers.

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use samovar_plugin_api::Type::{self, BigNumber, Binary, Boolean, Date, Integer, Number, String as Text, Timestamp};

use crate::{Script, ScriptOutput};

/// In a template, `@` and one of these letters is a hole for an expression of the type.
const HOLES: [(char, Type); 8] = [
    ('s', Text),
    ('i', Integer),
    ('n', Number),
    ('b', Boolean),
    ('g', BigNumber),
    ('d', Date),
    ('t', Timestamp),
    ('y', Binary),
];

const FUNCTIONS: &str = "
fn clamp(x, top) { if x > top { return top; } x }
fn first_over(n) { for k in 0..6 { if k * k > n { return k; } } }
fn tag(text) { text += \"!\"; `<${text}>` }
";

fn literals(kind: Type) -> &'static [&'static str] {
    match kind {
        Integer => &["0", "1", "2", "3", "7", "10", "-4", "4611686018427387904"],
        Number => &["0.0", "0.5", "2.0", "-3.0", "1e300"],
        Text => &[r#""""#, r#""a""#, "'b'", r#""é12""#, r#""more than twelve bytes""#, r#"row["long name"]"#],
        Boolean => &["true", "false"],
        _ => &[],
    }
}

#[rustfmt::skip]
fn templates(kind: Type) -> &'static [&'static str] {
    match kind {
        Integer => &[
            "(@i + @i)", "(@i - @i)", "(@i * @i)", "(@i / @i)", "(@i % @i)", "(@i / 7)", "(@i % 10)", "(@i % 2)", "(0 - @i)",
            "(@i & @i)", "(@i ** 2)", "len(@s)", "(@s).len", "(@s).left(@i).index_of(@s)", "abs(@i)", "len(@y)",
            "clamp((@i ?? 0), 5)", "first_over((@i ?? 0))", "(for k in 0..4 { if @b { break k; } })",
        ],
        Number => &["(@n + @n)", "(@n - @i)", "(@i * @n)", "(@n / @n)", "(@n % @n)", "(@n % 2)", "(@n ?? @i ?? 0.5)"],
        BigNumber => &["(@g + @i)", "(@g - @g)", "(@g * 0.5)", "(@g / @g)", "(@g % 3)", "(@g ?? @i)"],
        Text => &[
            "(@s + @s)", "(@s + @i + @s)", "(@i + @i + @s)", "(@s + @n + @b + @g)", "`${@s}-${@i}${@d}`", "upper(@s)",
            "(@s).char_at(@i)", "trim(@s)", "tag((@s ?? \"\"))", "to_string(@t)", "param(@s)",
        ],
        Boolean => &[
            "(@i < @i)", "(@i >= @i)", "(@i == @i)", "(@n <= @i)", "(@n > @n)", "(@s == @s)", "(@s != \"a\")", "(@s < @s)",
            "(@s == \"more than twelve bytes\")", "(@g > @i)", "(@d <= @t)", "(@y == @y)", "(@i == ())", "(@b && @b)",
            "(@b || @b || @b)", "(@b && (@b || @b))", "(!@b)", "(@b ^ @b)", "(@i in [1, 2, ()])", "(@s !in [\"a\", \"\"])",
            "matches(@s, @s)", "matches(@s, \"[a-z ]+\")",
        ],
        Timestamp => &["(@t ?? @d)"],
        Date | Binary => &[],
    }
}

/// Templates for any type, whose hole is `@_`.
const CHOICES: &[&str] = &[
    "(if @b { @_ } else { @_ })",
    "(if @b { @_ } else if @b { @_ })",
    "(@_ ?? @_)",
    "(switch @i { 1 | 2 => @_, -4 if @b => @_, () => @_, 3..8 => @_, _ => @_ })",
    "(switch @s { \"a\" => @_, \"\" | 'b' => @_ })",
];

pub struct Writer {
    random: TestRng,
    variables: Vec<(String, Type)>,
    names: usize,
    emits: bool,
}

impl Writer {
    /// There is a field for each type, named by its letter, and the text `long name`.
    pub fn script(random: TestRng) -> Script {
        Self::new(random).rows()
    }

    /// A script that keeps state of several types, and perhaps emits rows or gives its state as fields.
    pub fn script_with_state(random: TestRng) -> Script {
        let mut writer = Self::new(random);
        let state =
            [("count", Integer), ("total", Number), ("previous", Text), ("flag", Boolean), ("exact", BigNumber)];
        let start = "const TOP = 5; let count = 0; let total = 0; let previous = \"more than twelve bytes\"; \
                     let flag = false; let exact = to_big_number(\"1.5\"); total += 0.5;";
        let (has_state, lists) = (writer.below(4) > 0, writer.below(4) == 0);
        writer.emits = !has_state || writer.below(3) == 0;
        if has_state {
            // Each is listed twice, so that it is picked often.
            writer.variables.extend(state.iter().chain(&state).map(|(name, kind)| (name.to_string(), *kind)));
        }
        let listed = state.iter().map(|(name, _)| ScriptOutput { name: name.to_string(), ..ScriptOutput::default() });
        let end = "let summary = `${count} ${total} ${previous} ${flag} ${exact}`; emit();";
        Script {
            start: Some(start.into()),
            end: (has_state && !lists).then(|| end.into()),
            outputs: lists.then(|| listed.collect()),
            ..writer.rows()
        }
    }

    fn new(random: TestRng) -> Self {
        Self { random, variables: HOLES.map(|(name, kind)| (name.into(), kind)).into(), names: 0, emits: false }
    }

    fn rows(&mut self) -> Script {
        let statements: Vec<String> = (0..6).map(|_| self.statement(3, false)).collect();
        Script::new(format!("{FUNCTIONS}{}", statements.join("\n")))
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn variable(&mut self, kind: Type) -> String {
        let names: Vec<String> =
            self.variables.iter().filter(|known| known.1 == kind).map(|known| known.0.clone()).collect();
        names[self.below(names.len())].clone()
    }

    fn expression(&mut self, kind: Type, depth: usize) -> String {
        let choices = match (depth, self.below(8)) {
            (0, ..3) | (_, 0) => literals(kind),
            (0, _) | (_, 1) => &[],
            (_, 2) => CHOICES,
            _ => templates(kind),
        };
        if choices.is_empty() {
            return self.variable(kind);
        }
        let template = choices[self.below(choices.len())];
        self.fill(template, kind, depth.saturating_sub(1))
    }

    fn fill(&mut self, template: &str, own: Type, depth: usize) -> String {
        let mut pieces = template.split('@');
        let mut filled = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let kind = HOLES.iter().find(|(letter, _)| piece.starts_with(*letter)).map_or(own, |hole| hole.1);
            filled += &(self.expression(kind, depth) + &piece[1..]);
        }
        filled
    }

    fn block(&mut self, depth: usize, in_loop: bool) -> String {
        let known = self.variables.len();
        let statements: Vec<String> = (0..=self.below(3)).map(|_| self.statement(depth - 1, in_loop)).collect();
        self.variables.truncate(known);
        statements.join("\n")
    }

    fn statement(&mut self, depth: usize, in_loop: bool) -> String {
        if self.emits && self.below(4) == 0 {
            return "emit();".into();
        }
        self.names += 1;
        let name = format!("v{}", self.names);
        let kind = [Integer, Integer, Integer, Text, Text, Number, Boolean, BigNumber, Timestamp][self.below(9)];
        let (value, test) = (self.expression(kind, 2), self.fill("(@b ?? false)", Boolean, 2));
        match self.below(if depth == 0 { 7 } else { 13 }) {
            0..=2 => {
                self.variables.push((name.clone(), kind));
                format!("let {name} = {value};")
            }
            3 | 4 => format!("{} = {value};", self.variable(kind)),
            5 => format!("{} += {};", self.variable(Integer), self.expression(Integer, 1)),
            6 => {
                let exits =
                    ["skip()", "return", "throw @s", "reject(\"no\", i)", "break", "continue", "break", "continue"];
                let exit = exits[self.below(if in_loop { 8 } else { 4 })];
                format!("if {test} && i % 3 == 0 {{ {}; }}", self.fill(exit, Text, 0))
            }
            7 => format!("if {} {{ {} }}", self.expression(Boolean, 2), self.block(depth, in_loop)),
            8 | 9 => {
                format!("if {test} {{ {} }} else {{ {} }}", self.block(depth, in_loop), self.block(depth, in_loop))
            }
            10 => {
                let range = ["0..3", "1..=((@i ?? 2) % 4)", "(@i % 2)..len(s) % 4"][self.below(3)];
                let range = self.fill(range, Integer, 1);
                self.variables.push((name.clone(), Integer));
                let body = self.block(depth, true);
                self.variables.pop();
                format!("for {name} in {range} {{ {body} }}")
            }
            11 => format!("let {name} = 0; while {name} < 3 && {test} {{ {name} += 1; {} }}", self.block(depth, true)),
            _ => format!(
                "let {name} = 0; do {{ {name} += 1; if {name} > 2 {{ break; }} {} }} until {test};",
                self.block(depth, true)
            ),
        }
    }
}
