import pytest

from rankeval.exceptions import InputError, Severity, for_command


@pytest.mark.parametrize(
    ("content", "keywords", "flag", "keyword"),
    [
        ("y\n03/04/2025\n", {}, "--date-order dmy", "date_order='dmy'"),
        ('y\n"1,234"\n', {}, "--decimal ','", "decimal=','"),
        ("y\n1\n2\n3\n{a-b}\n", {}, "--missing '{a-b}'", "missing='{a-b}'"),
        ("{y}\n1\n>2\n", {}, "--text '{y}'", "text='{y}'"),
        ("y,s\n1,2\n{}\n", {}, "--skip-footer 1", "skip_footer=1"),
        ("y\n1\n", {"header_row": 0}, "--header-row", "header_row"),
        ("y\n1\n", {"sheet": 1}, "--sheet", "sheet"),
    ],
)
def test_a_command_names_the_flag_and_python_the_keyword(load, content, keywords, flag, keyword):
    with pytest.raises(InputError) as caught:
        load(content, **keywords)
    assert keyword in str(caught.value)
    assert "--" not in str(caught.value)
    assert flag in for_command(caught.value)
    assert "=" not in for_command(caught.value)


def test_notes_have_codes_and_severities(load):
    notes = load("Title\ny,s\n1,2\n>3,4\n", censored="drop").notes
    assert [(note.code, note.severity) for note in notes] == [
        ("header", Severity.INFO),
        ("censored-dropped", Severity.WARNING),
    ]
    assert notes[0].command.endswith("above it. --header-row sets it.")
