// Gives a script the objects that Kettle's job evaluations see. `mod.rs` adds the outcome of the entry `before` and
// `cell` to the library's kit. It returns a function that tells which result rows are left, if they were changed.
(function (kit) {
  "use strict";
  const { before, javaObject: java, inRange } = kit;

  const itemsOf = new WeakMap();
  const list = (items, wrap, changed) => {
    const change = changed ?? (() => { throw new TypeError("this list cannot be changed"); });
    const made = java("list", {
      size: () => items.length,
      isEmpty: () => items.length === 0,
      get: (index) => wrap(items[inRange(index, items.length)]),
      toArray: () => items.map(wrap),
      iterator() {
        let next = 0;
        return { hasNext: () => next < items.length, next: () => made.get(next++) };
      },
      remove: (index) => (change(), wrap(items.splice(inRange(index, items.length), 1)[0])),
      clear: () => void (change(), (items.length = 0)),
    });
    itemsOf.set(made, items);
    return made;
  };

  const names = before.fields;
  const indexOfValue = (name) => names.findIndex((known) => known.toLowerCase() === String(name).toLowerCase());
  const column = (field) => {
    const index = typeof field === "number" ? inRange(field, names.length) : indexOfValue(field);
    if (index < 0) throw new TypeError(`the result rows have no field \`${field}\``);
    return index;
  };

  const row = (number) => {
    const getter = (type, read) => (field, otherwise = null) => {
      const text = kit.cell(number, column(field), type);
      return text === undefined ? otherwise : read(text);
    };
    return java("row", {
      getString: getter("String", String),
      getInteger: getter("Integer", Number),
      getNumber: getter("Number", Number),
      getBigNumber: getter("Number", Number),
      getBoolean: getter("Boolean", (text) => text === "true"),
      getDate: getter("Date", (text) => kit.date(Number(text))),
      size: () => names.length,
      getRowMeta: () => java("row.getRowMeta()", { size: () => names.length, getFieldNames: () => [...names], indexOfValue }),
    });
  };

  const file = (path) => {
    const name = { getBaseName: () => path.split("/").pop(), getPath: () => path, toString: () => `file://${path}` };
    const object = java("file", { getName: () => java("file.getName()", name), toString: name.toString });
    return java("result file", { getFile: () => object, toString: name.toString });
  };

  let numbers, rowsChanged = false;
  const allNumbers = () => Array.from({ length: before.rows }, (_, number) => number);
  const rowList = () => list((numbers ??= allNumbers()), row, () => (rowsChanged = true));

  const { errors, lines, success, files } = before;
  const result = {
    getResult: () => success,
    getNrErrors: () => errors,
    getExitStatus: () => before.exit_status,
    getRows: rowList,
    setRows(rows) {
      if (itemsOf.get(rows) !== numbers) throw new TypeError("setRows takes only the list of getRows");
    },
    getResultFilesList: () => list(files, file),
    getResultFiles: () =>
      java("getResultFiles()", { size: () => files.length, isEmpty: () => !files.length, values: () => list(files, file) }),
  };
  for (const [name, count] of Object.entries(lines)) {
    globalThis[`lines_${name}`] = count;
    result[`getNrLines${name[0].toUpperCase()}${name.slice(1)}`] = () => count;
  }

  Object.assign(globalThis, {
    errors,
    exit_status: before.exit_status,
    is_windows: before.is_windows,
    previous_result: java("previous_result", result),
    _entry_: java("_entry_", kit.space("here")),
    parent_job: java("parent_job", { ...kit.space("here"), getJobname: () => kit.variable("Internal.Job.Name") }),
  });

  // A script may use these names for its own variables.
  const lazily = (name, make) => {
    const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true });
    Object.defineProperty(globalThis, name, { configurable: true, set, get: () => set(make())[name] });
  };
  lazily("rows", () => allNumbers().map(row));
  for (const name of ["nr", "files_retrieved"]) {
    lazily(name, () => { throw new TypeError(`\`${name}\` is not supported`); });
  }

  return () => (rowsChanged ? numbers : undefined);
});
