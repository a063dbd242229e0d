// What only the script of a step sees. `kit.step` describes the step, and `runner.rs` adds `count` and `put`.
(function (kit) {
  "use strict";
  const { Array, Date, Math, Object, RangeError, String, eval: evaluate } = globalThis;
  const { javaObject, inRange, step, kettle } = kit;

  // By Kettle's numbers for them.
  kit.TYPES = [
    "None",
    "Number",
    "String",
    "Date",
    "Boolean",
    "Integer",
    "BigNumber",
    "Serializable",
    "Binary",
    "Timestamp",
  ];

  const valueMeta = ({ name, type, length, precision, mask }) =>
    javaObject("a field's description", {
      ...Object.fromEntries(kit.TYPES.map((other) => [`is${other}`, () => type === other])),
      isNumeric: () => /Integer|Number/.test(type),
      isNull: (value) => value == null || value === "",
      getName: () => name,
      getType: () => kit.TYPES.indexOf(type),
      getTypeDesc: () => type,
      getLength: () => length ?? -1,
      getPrecision: () => precision ?? -1,
      getConversionMask: () => mask,
      getString(value) {
        if (value instanceof Date) return kit.dateText(value, mask ?? "yyyy/MM/dd HH:mm:ss.SSS");
        if (typeof value === "number")
          return kettle.num2str(value, mask ?? (type === "Integer" ? "0" : "0.0#########"));
        return value == null ? null : typeof value === "boolean" ? (value ? "Y" : "N") : String(value);
      },
      toString: () => `${name} ${type}`,
    });

  const rowMeta = (fields) => {
    const metas = [];
    const getValueMeta = (index) => (metas[inRange(index, fields.length)] ??= valueMeta(fields[index]));
    const indexOfValue = (name) => fields.findIndex((field) => field.name.toLowerCase() === String(name).toLowerCase());
    const getter = (read) => (row, field, otherwise) => {
      const index = typeof field === "number" ? inRange(field, fields.length) : indexOfValue(field);
      return index < 0 ? otherwise : row[index] == null ? null : read(row[index], getValueMeta(index));
    };
    return javaObject("rowMeta", {
      size: () => fields.length,
      getValueMeta,
      indexOfValue,
      searchValueMeta: (name) => (indexOfValue(name) < 0 ? null : getValueMeta(indexOfValue(name))),
      getValueMetaList: () => new kit.List(fields.map((_, index) => getValueMeta(index))),
      getFieldNames: () => fields.map((field) => field.name),
      getString: getter((value, meta) => meta.getString(value)),
      getInteger: getter((value) => Math.round(value)),
      getNumber: getter((value) => +value),
      getBoolean: getter((value) => !!value),
      getDate: getter((value) => kit.date(+value)),
      isNull: (row, index) => getValueMeta(index).isNull(row[index]),
    });
  };
  const [input, output] = [rowMeta(step.input), rowMeta(step.output)];

  // What a field of `type` gets for an object.
  kit.plain = (value, type) => {
    // An output that was never set, and has the name of a built-in.
    if (typeof value === "function") return null;
    if (value.$plain) value = value.$plain(type);
    if (value === null || typeof value !== "object" || type === "Binary") return value;
    return type === "String" || Array.isArray(value) ? String(value) : value.valueOf();
  };
  const putRow = (values) => kit.put(values, kit.given, kit.plain);
  const createRowCopy = (size) =>
    Array.from({ length: Math.max(size, kit.row.length) }, (_, index) => kit.row[index] ?? null);

  const variable = (name) => () => kit.variable(`Internal.${name}`) ?? null;
  const job = javaObject("the job", { ...kit.space("p"), getJobname: variable("Job.Name") });
  const trans = javaObject("the transformation", {
    ...kit.space("here"),
    getName: kettle.getTransformationName,
    getParentJob: () => job,
  });
  const describing = { getInputRowMeta: () => input, getOutputRowMeta: () => output };
  const count = (kind) => () => kit.count(kind);
  kit.extend(globalThis, {
    ...describing,
    CONTINUE_TRANSFORMATION: 0,
    SKIP_TRANSFORMATION: 1,
    ABORT_TRANSFORMATION: -1,
    ERROR_TRANSFORMATION: -2,
    _TransformationName_: kettle.getTransformationName(),
    rowMeta: input,
    putRow,
    createRowCopy,
    getProcessCount: (kind) => kit.count(String(kind).toLowerCase()),
    LoadScriptFromTab(...names) {
      for (const name of names) {
        if (!Object.hasOwn(step.tabs, name)) throw new RangeError(`there is no tab \`${name}\``);
        evaluate(step.tabs[name]);
      }
    },
    // `STEP_METHODS` in `mod.rs` lists these.
    _step_: javaObject("_step_", {
      ...kit.space("here"),
      ...describing,
      putRow: (_, values) => putRow(values),
      getStepname: variable("Step.Name"),
      getCopy: () => step.copy,
      getTrans: () => trans,
      getTransMeta: () => trans,
      getLinesRead: count("r"),
      getLinesWritten: count("w"),
      getLinesRejected: count("e"),
    }),
  });
});
