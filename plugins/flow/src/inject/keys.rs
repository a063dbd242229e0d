//! Kettle's names for the settings that can be injected, and the tags that they stand for.

use samovar_plugin_api::{Error, Result};

/// The ids of steps, how the paths start, and each key with the rest of its path.
const KEYS: &[(&str, &str, &str)] = &[
    (
        "TextFileInput JsonInput ExcelInput",
        "",
        "FILENAME=file/name[] FILEMASK=file/filemask[] EXCLUDE_FILEMASK=file/exclude_filemask[] \
         FILE_REQUIRED=file/file_required[] INCLUDE_SUBFOLDERS=file/include_subfolders[]",
    ),
    (
        "TextFileInput JsonInput",
        "",
        "ROW_LIMIT=limit FILE_SHORT_FILE_FIELDNAME=shortFileFieldName FILE_EXTENSION_FIELDNAME=extensionFieldName \
         FILE_PATH_FIELDNAME=pathFieldName FILE_SIZE_FIELDNAME=sizeFieldName FILE_HIDDEN_FIELDNAME=hiddenFieldName \
         FILE_LAST_MODIFICATION_FIELDNAME=lastModificationTimeFieldName FILE_URI_FIELDNAME=uriNameFieldName \
         FILE_ROOT_URI_FIELDNAME=rootUriNameFieldName",
    ),
    (
        "TextFileInput JsonInput",
        "fields/field[]/",
        "FIELD_NAME=name FIELD_TYPE=type FIELD_FORMAT=format FIELD_LENGTH=length FIELD_PRECISION=precision \
         FIELD_CURRENCY=currency FIELD_DECIMAL=decimal FIELD_GROUP=group FIELD_TRIM_TYPE=trim_type \
         FIELD_REPEAT=repeat",
    ),
    (
        "TextFileInput",
        "",
        "FILE_TYPE=file/type COMPRESSION_TYPE=file/compression SEPARATOR=separator ENCLOSURE=enclosure \
         BREAK_IN_ENCLOSURE=enclosure_breaks ESCAPE_CHAR=escapechar HEADER_PRESENT=header \
         NR_HEADER_LINES=nr_headerlines HAS_FOOTER=footer NR_FOOTER_LINES=nr_footerlines \
         HAS_WRAPPED_LINES=line_wrapped NR_WRAPS=nr_wraps HAS_PAGED_LAYOUT=layout_paged \
         NR_LINES_PER_PAGE=nr_lines_per_page NR_DOC_HEADER_LINES=nr_lines_doc_header NO_EMPTY_LINES=noempty \
         INCLUDE_FILENAME=include FILENAME_FIELD=include_field INCLUDE_ROW_NUMBER=rownum \
         ROW_NUMBER_FIELD=rownum_field ROW_NUMBER_BY_FILE=rownumByFile FILE_FORMAT=format ENCODING=encoding \
         DATE_FORMAT_LENIENT=date_format_lenient DATE_FORMAT_LOCALE=date_format_locale LENGTH=length \
         ERROR_COUNT_FIELD=error_count_field ERROR_FIELDS_FIELD=error_fields_field \
         ERROR_TEXT_FIELD=error_text_field ERROR_LINES_SKIPPED=error_line_skipped \
         ACCEPT_FILE_NAMES=accept_filenames ACCEPT_FILE_STEP=accept_stepname ACCEPT_FILE_FIELD=accept_field \
         PASS_THROUGH_FIELDS=passing_through_fields ADD_FILES_TO_RESULT=add_to_result_filenames",
    ),
    ("TextFileInput", "fields/field[]/", "FIELD_POSITION=position FIELD_NULL_STRING=nullif FIELD_IF_NULL=ifnull"),
    (
        "JsonInput",
        "",
        "FILE_NAME_OUTPUT=include FILE_NAME_FIELDNAME=include_field ROW_NUMBER_OUTPUT=rownum \
         ROW_NUMBER_FIELDNAME=rownum_field SOURCE_FIELD_NAME=valueField SOURCE_IN_FIELD=IsInFields \
         SOURCE_FIELD_IS_FILENAME=IsAFile ADD_RESULT_FILE=addresultfile IGNORE_EMPTY_FILE=IsIgnoreEmptyFile \
         DO_NOT_FAIL_IF_NO_FILE=doNotFailIfNoFile IGNORE_MISSING_PATH=ignoreMissingPath READ_SOURCE_AS_URL=readurl \
         REMOVE_SOURCE_FIELDS=removeSourceField",
    ),
    ("JsonInput", "fields/field[]/", "FIELD_PATH=path"),
    ("ExcelInput", "", "SPREADSHEET_TYPE=spreadsheet_type"),
    ("ExcelInput", "sheets/sheet[]/", "SHEET_NAME=name SHEET_START_ROW=startrow SHEET_START_COL=startcol"),
    (
        "ExcelInput",
        "fields/field[]/",
        "NAME=name TYPE=type FORMAT=format LENGTH=length PRECISION=precision CURRENCY=currency DECIMAL=decimal \
         GROUP=group REPEAT=repeat TRIM_TYPE=trim_type",
    ),
    (
        "CsvInput",
        "",
        "FILENAME=filename FILENAME_FIELD=filename_field INCLUDE_FILENAME=include_filename \
         ROW_NUM_FIELD=rownum_field HEADER_PRESENT=header DELIMITER=separator ENCLOSURE=enclosure \
         BUFFERSIZE=buffer_size LAZY_CONVERSION=lazy_conversion PARALLEL=parallel \
         NEWLINE_POSSIBLE=newline_possible ADD_FILENAME_RESULT=add_filename_result ENCODING=encoding",
    ),
    (
        "CsvInput",
        "fields/field[!]/",
        "FIELD_NAME=name FIELD_TYPE=type FIELD_FORMAT=format FIELD_LENGTH=length FIELD_PRECISION=precision \
         FIELD_CURRENCY=currency FIELD_DECIMAL=decimal FIELD_GROUP=group FIELD_TRIM_TYPE=trim_type",
    ),
    (
        "TableInput",
        "",
        "CONNECTIONNAME=connection SQL=sql LIMIT=limit EXECUTE_FOR_EACH_ROW=execute_each_row \
         REPLACE_VARIABLES=variables_active LAZY_CONVERSION=lazy_conversion_active",
    ),
    (
        "TableOutput",
        "",
        "CONNECTIONNAME=connection TARGET_SCHEMA=schema TARGET_TABLE=table COMMIT_SIZE=commit \
         TRUNCATE_TABLE=truncate SPECIFY_DATABASE_FIELDS=specify_fields IGNORE_INSERT_ERRORS=ignore_errors \
         USE_BATCH_UPDATE=use_batch TABLE_NAME_DEFINED_IN_FIELD=tablename_in_field \
         TABLE_NAME_FIELD=tablename_field STORE_TABLE_NAME=tablename_in_table \
         RETURN_AUTO_GENERATED_KEY=return_keys AUTO_GENERATED_KEY_FIELD=return_field",
    ),
    ("TableOutput", "fields/field[!]/", "DATABASE_FIELDNAME=column_name STREAM_FIELDNAME=stream_name"),
    (
        "InsertUpdate Update",
        "",
        "CONNECTIONNAME=connection SCHEMA_NAME=lookup/schema TABLE_NAME=lookup/table COMMIT_SIZE=commit",
    ),
    (
        "InsertUpdate Update",
        "lookup/key[]/",
        "KEY_STREAM=name KEY_LOOKUP=field KEY_CONDITION=condition KEY_STREAM2=name2",
    ),
    ("InsertUpdate Update", "lookup/value[]/", "UPDATE_LOOKUP=name UPDATE_STREAM=rename"),
    ("InsertUpdate", "", "DO_NOT=update_bypassed UPDATE_FLAG=lookup/value[]/update"),
    (
        "Update",
        "",
        "IGNORE_LOOKUP_FAILURE=error_ignored FLAG_FIELD=ignore_flag_field SKIP_LOOKUP=skip_lookup \
         BATCH_UPDATE=use_batch",
    ),
    (
        "Delete",
        "",
        "CONNECTIONNAME=connection TARGET_SCHEMA=lookup/schema TARGET_TABLE=lookup/table COMMIT_SIZE=commit",
    ),
    (
        "Delete",
        "lookup/key[]/",
        "TABLE_NAME_FIELD=field COMPARATOR=condition STREAM_FIELDNAME_1=name STREAM_FIELDNAME_2=name2",
    ),
    (
        "TextFileOutput",
        "",
        "SEPARATOR=separator ENCLOSURE=enclosure FORCE_ENCLOSURE=enclosure_forced \
         DISABLE_ENCLOSURE_FIX=enclosure_fix_disabled HEADER=header FOOTER=footer FORMAT=format \
         COMPRESSION=compression ENCODING=encoding ADD_ENDING_LINE=endedLine FILENAME_IN_FIELD=fileNameInField \
         FILENAME_FIELD=fileNameField CREATE_PARENT_FOLDER=create_parent_folder",
    ),
    (
        "TextFileOutput",
        "file/",
        "APPEND=append INC_STEPNR_IN_FILENAME=split INC_DATE_IN_FILENAME=add_date INC_TIME_IN_FILENAME=add_time \
         RIGHT_PAD_FIELDS=pad FAST_DATA_DUMP=fast_dump ADD_TO_RESULT=add_to_result_filenames \
         DO_NOT_CREATE_FILE_AT_STARTUP=do_not_open_new_file_init SPECIFY_DATE_FORMAT=SpecifyFormat",
    ),
    (
        "TextFileOutput",
        "fields/field[]/",
        "OUTPUT_FIELDNAME=name OUTPUT_TYPE=type OUTPUT_FORMAT=format OUTPUT_LENGTH=length \
         OUTPUT_PRECISION=precision OUTPUT_CURRENCY=currency OUTPUT_DECIMAL=decimal OUTPUT_GROUP=group \
         OUTPUT_NULL=nullif OUTPUT_TRIM=trim_type",
    ),
    (
        "TextFileOutput ExcelOutput",
        "file/",
        "FILENAME=name EXTENSION=extention SPLIT_EVERY=splitevery DATE_FORMAT=date_time_format",
    ),
    (
        "ExcelOutput",
        "",
        "HEADER_ENABLED=header FOOTER_ENABLED=footer APPEND=append SHEET_NAME=file/sheetname \
         CREATE_PARENT_FOLDER=file/create_parent_folder",
    ),
    ("ExcelOutput", "fields/field[]/", "NAME=name TYPE=type FORMAT=format"),
    (
        "TypeExitExcelWriterStep",
        "fields/field[!]/",
        "NAME=name TYPE=type FORMAT=format STYLECELL=styleCell FIELDTITLE=title TITLESTYLE=titleStyleCell \
         FORMULA=formula",
    ),
    ("SelectValues", "", "SELECT_UNSPECIFIED=fields/select_unspecified REMOVE_NAME=fields/remove[]/name"),
    (
        "SelectValues",
        "fields/field[]/",
        "FIELD_NAME=name FIELD_RENAME=rename FIELD_LENGTH=length FIELD_PRECISION=precision",
    ),
    (
        "SelectValues",
        "fields/meta[]/",
        "META_NAME=name META_RENAME=rename META_TYPE=type META_LENGTH=length META_PRECISION=precision \
         META_CONVERSION_MASK=conversion_mask META_DATE_FORMAT_LENIENT=date_format_lenient \
         META_DATE_FORMAT_LOCALE=date_format_locale META_DATE_FORMAT_TIMEZONE=date_format_timezone \
         META_LENIENT_STRING_TO_NUMBER=lenient_string_to_number META_DECIMAL=decimal_symbol \
         META_GROUPING=grouping_symbol META_CURRENCY=currency_symbol META_ENCODING=encoding \
         META_STORAGE_TYPE=storage_type",
    ),
    ("SortRows", "", "ONLY_PASS_UNIQUE_ROWS=unique_rows SORT_DIRECTORY=directory SORT_SIZE_ROWS=sort_size"),
    (
        "SortRows",
        "fields/field[]/",
        "NAME=name SORT_ASCENDING=ascending IGNORE_CASE=case_sensitive PRESORTED=presorted",
    ),
    (
        "GetVariable",
        "fields/field[]/",
        "FIELDNAME=name VARIABLE=variable FIELDTYPE=type FIELDFORMAT=format FIELDLENGTH=length \
         FIELDPRECISION=precision CURRENCY=currency DECIMAL=decimal GROUP=group TRIMTYPE=trim_type",
    ),
    (
        "GroupBy",
        "",
        "PASS_ALL_ROWS=all_rows ALLWAYS_PASS_A_ROW=give_back_row GROUP_LINE_NUMBER_ENABLED=add_linenr \
         GROUP_LINE_NUMBER_FIELDNAME=linenr_fieldname GROUP_FIELDNAME=group/field[!]/name",
    ),
    ("GroupBy", "fields/field[!]/", "AGG_FIELDNAME=aggregate AGG_SUBJECT=subject AGG_TYPE=type AGG_VALUE=valuefield"),
    ("MemoryGroupBy", "", "ALWAYSGIVINGBACKONEROW=give_back_row GROUPFIELD=group/field[]/name"),
    (
        "MemoryGroupBy",
        "fields/field[]/",
        "AGGREGATEFIELD=aggregate SUBJECTFIELD=subject AGGREGATETYPE=type VALUEFIELD=valuefield",
    ),
    ("Normaliser", "fields/field[]/", "NAME=name VALUE=value NORMALISED=norm"),
    (
        "Denormaliser",
        "fields/field[!]/",
        "NAME=field_name KEY_VALUE=key_value TARGET_NAME=target_name TARGET_TYPE=target_type \
         TARGET_FORMAT=target_format TARGET_LENGTH=target_length TARGET_PRECISION=target_precision \
         TARGET_CURRENCY=target_currency_symbol TARGET_DECIMAL=target_decimal_symbol \
         TARGET_GROUP=target_grouping_symbol TARGET_AGGREGATION=target_aggregation_type",
    ),
    ("FieldSplitter", "", "FIELD_TO_SPLIT=splitfield DELIMITER=delimiter ENCLOSURE=enclosure"),
    (
        "FieldSplitter",
        "fields/field[]/",
        "NAME=name ID=id REMOVE_ID=idrem DATA_TYPE=type FORMAT=format GROUPING=group DECIMAL=decimal \
         CURRENCY=currency LENGTH=length PRECISION=precision NULL_IF=nullif DEFAULT=ifnull TRIM_TYPE=trimtype",
    ),
    ("StreamLookup", "lookup/key[]/", "KEY_STREAM=name KEY_LOOKUP=field"),
    (
        "StreamLookup",
        "lookup/value[]/",
        "RETRIEVE_VALUE=name RETRIEVE_VALUE_NAME=rename RETRIEVE_VALUE_DEFAULT=default RETRIEVE_DEFAULT_TYPE=type",
    ),
    ("MergeJoin", "", "JOIN_TYPE=join_type KEY_FIELD1=keys_1/key[] KEY_FIELD2=keys_2/key[]"),
    ("MergeRows", "", "FLAG_FIELD=flag_field KEY_FIELDS=keys/key[] VALUE_FIELDS=values/value[]"),
    ("ValueMapper", "", "FIELDNAME=field_to_use TARGET_FIELDNAME=target_field NON_MATCH_DEFAULT=non_match_default"),
    ("ValueMapper", "fields/field[]/", "SOURCE=source_value TARGET=target_value"),
    (
        "ReplaceString",
        "fields/field[]/",
        "FIELD_IN_STREAM=in_stream_name FIELD_OUT_STREAM=out_stream_name USE_REGEX=use_regex \
         REPLACE_STRING=replace_string REPLACE_BY=replace_by_string EMPTY_STRING=set_empty_string \
         REPLACE_WITH_FIELD=replace_field_by_string REPLACE_WHOLE_WORD=whole_word CASE_SENSITIVE=case_sensitive \
         IS_UNICODE=is_unicode",
    ),
];

/// For each Kettle step that has the setting `key`, its path.
pub fn paths(key: &str) -> Result<Vec<(String, String)>> {
    let mut paths = Vec::new();
    for (ids, start, keys) in KEYS {
        let rest = keys.split_whitespace().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        paths.extend(
            rest.iter().flat_map(|rest| ids.split(' ').map(move |id| (id.to_owned(), format!("{start}{rest}")))),
        );
    }
    if paths.is_empty() {
        Err(Error::new(format!("injecting the setting `{key}` is not supported")))
    } else {
        Ok(paths)
    }
}
