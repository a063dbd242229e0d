//! Tells the variables of a text from what stands around them, for where the two are escaped differently.

/// The brackets that [`substitute`](samovar_plugin_api::substitute) knows.
const BRACKETS: [(&str, &str); 3] = [("${", "}"), ("%%", "%%"), ("$[", "]")];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    /// With its brackets.
    Variable(&'a str),
}

pub fn pieces(text: &str) -> Vec<Piece<'_>> {
    let last_closings = BRACKETS.map(|(_, close)| text.rfind(close));
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, _) in text.match_indices(['$', '%']) {
        let end = |((open, close), last): (&(&str, &str), Option<usize>)| {
            let inside = at + open.len();
            let is_closed = at >= done && text[at..].starts_with(open) && last? >= inside;
            Some(inside + is_closed.then(|| text[inside..].find(close))?? + close.len())
        };
        if let Some(end) = BRACKETS.iter().zip(last_closings).find_map(end) {
            pieces.extend([Piece::Literal(&text[done..at]), Piece::Variable(&text[at..end])]);
            done = end;
        }
    }
    pieces.push(Piece::Literal(&text[done..]));
    pieces.retain(|piece| *piece != Piece::Literal(""));
    pieces
}

impl<'a> Piece<'a> {
    /// That of the variable. Bytes in hex have none.
    pub fn name(self) -> Option<&'a str> {
        let Self::Variable(text) = self else { return None };
        BRACKETS[..2].iter().find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
    }
}

/// The name of the variable that is all of `text`.
pub fn sole_variable(text: &str) -> Option<&str> {
    if let [piece] = pieces(text)[..] { piece.name() } else { None }
}
