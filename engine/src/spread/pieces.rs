//! Has a source divide its work, and checks that the pieces of a file have met at their seams.

use samovar_plugin_api::spread::{Piece, Seam, Sizing, Task, Told};
use samovar_plugin_api::{Error, Result, Start};

use super::account::Account;
use super::briefing::Ticket;
use crate::plan::graph::{Graph, Instance};
use crate::run::guarded;

pub fn divide(graph: &Graph, source: &Instance, sizing: Sizing) -> Result<Vec<Piece>> {
    let wanted = source.outputs.iter().map(|port| vec![false; graph.ports[*port].needed.len().max(1)]).collect();
    let starter = source.starter.lock().take().ok_or_else(|| Error::new("the step was started twice"))?;
    source.host.assign(Task::Divide(sizing));
    guarded(|| starter(Start { host: source.host.clone(), wanted }))?;
    match source.host.told.lock().take() {
        Some(Told::Pieces(pieces)) if !pieces.is_empty() => Ok(pieces),
        _ => Err(Error::new("the step does not keep to its plan: it tells of no pieces")),
    }
}

/// What the seams between the tasks of a round show.
#[derive(Debug, Default, PartialEq)]
pub struct Seams {
    /// The tasks to run again, each from this seam.
    pub again: Vec<(u32, Seam)>,
    /// Once there are none: for each task up to the first that has failed, the lines before it that it has not counted.
    pub lines: Vec<u64>,
}

/// A task that has counted its lines from a wrong number is run again if it has failed, or if it `shows_lines`.
pub fn check(
    pieces: &[Piece],
    tickets: &[Ticket],
    accounts: &[Account],
    shows_lines: impl Fn(&Account) -> bool,
) -> Seams {
    let mut seams = Seams::default();
    // Where the task before has ended, and after how many lines, as far as that can be trusted.
    let (mut offset, mut lines): (Option<u64>, Option<u64>) = (None, None);
    for (number, (ticket, account)) in tickets.iter().zip(accounts).enumerate() {
        if !pieces.get(number).is_some_and(|piece| piece.continues) {
            (offset, lines) = (None, Some(0));
        }
        let (start, counted) =
            (ticket.seam.map(|seam| seam.offset).or(account.began()), ticket.seam.map_or(0, |seam| seam.lines));
        let is_astray = offset.is_some() && start != offset;
        let miscounts =
            lines.is_some_and(|lines| lines != counted) && (account.problem.is_some() || shows_lines(account));
        if let Some(offset) = offset.filter(|_| is_astray || miscounts) {
            seams.again.push((ticket.number, Seam { offset, lines: lines.unwrap_or(0) }));
        }
        let uncounted = lines.map(|lines| lines.saturating_sub(counted));
        seams.lines.push(uncounted.unwrap_or(0));
        if account.problem.is_some() && !is_astray && lines.is_some() {
            break;
        }
        let ended = account.ended().filter(|_| !is_astray);
        (offset, lines) = (ended.map(|seam| seam.offset), ended.zip(uncounted).map(|(seam, lines)| seam.lines + lines));
    }
    seams
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Problem;

    fn account(began: u64, offset: u64, lines: u64) -> Account {
        Account { told: vec![(0, Told::Began(began)), (0, Told::Ended(Seam { offset, lines }))], ..Account::default() }
    }

    fn checked(accounts: &[Account]) -> Seams {
        let numbers = 0..accounts.len() as u32;
        let pieces: Vec<_> =
            numbers.clone().map(|number| Piece { what: String::new(), continues: number > 0 }).collect();
        let tickets: Vec<_> = numbers.map(|number| Ticket { number, ..Ticket::default() }).collect();
        check(&pieces, &tickets, accounts, |_| false)
    }

    #[test]
    fn right_guesses_only_need_their_lines_added() {
        let seams = checked(&[account(0, 90, 5), account(90, 195, 7), account(195, 300, 2)]);
        assert_eq!(seams, Seams { again: Vec::new(), lines: vec![0, 5, 12] });
    }

    #[test]
    fn all_wrong_guesses_that_can_be_told_are_mended_in_one_round() {
        let seams = checked(&[account(0, 90, 5), account(97, 0, 1), account(195, 280, 2), account(299, 400, 2)]);
        assert_eq!(seams.again, [(1, Seam { offset: 90, lines: 5 }), (3, Seam { offset: 280, lines: 0 })]);
    }

    #[test]
    fn a_failure_is_run_again_for_its_true_line_and_ends_the_search() {
        let failed = Account { problem: Some(Problem::new(None, Error::new("bad"))), ..account(90, 195, 7) };
        assert_eq!(checked(&[account(0, 90, 5), failed, account(1, 2, 3)]).again, [(1, Seam { offset: 90, lines: 5 })]);
    }
}
