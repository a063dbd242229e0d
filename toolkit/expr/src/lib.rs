//! Rhai scripts, compiled to column operations with the interpreter behind them.
