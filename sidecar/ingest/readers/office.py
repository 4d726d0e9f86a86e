"""PDF, Word and PowerPoint files, one document each. Their libraries come with the `files` extra."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from typing import Any

from sidecar.ingest.records import Unreadable, filled

ENDINGS = {".pdf", ".docx", ".pptx", ".doc", ".ppt", ".msg"}
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_XML = 200 * 2**20
MAX_UNPACKED = 2 * 2**30

_ENCRYPTED = "It is encrypted. Save a copy without a password."
# The names of the streams in Office's older container. A workbook may embed the others, so it comes first.
_STREAMS = {
    "EncryptedPackage": Unreadable("encrypted", _ENCRYPTED),
    "__substg1.0_": Unreadable("unsupported", "Outlook's MSG is not supported. Save the message as EML."),
    "Workbook\0": None,
    "PowerPoint Document": Unreadable("unsupported", "The old PPT format is not supported. Save it as PPTX."),
    "WordDocument": Unreadable("unsupported", "The old DOC format is not supported. Save it as DOCX."),
}
# What programs write where the author gave no title or name.
_PLACEHOLDER = re.compile(
    r"(?:untitled|unknown|anonymous|document|(?:powerpoint )?presentation|word document|slide) ?\d*"
    r"|microsoft (?:word|powerpoint) - .*|python-(?:docx|pptx)|.*\.(?:docx?|pptx?|pdf|dvi|tex|odt|rtf|indd)",
    re.IGNORECASE,
)
_PDF_DATE = re.compile(r"(?:D:)?(\d{8})(?:(\d{6})(?:(Z)|([-+]\d\d)'?(\d\d))?)?")
_LETTERS_ABOVE_TITLE = 500  # at most, the title included
_PDF_HYPHEN = 2  # the code that PDFium gives a hyphen at the end of a line
_TITLE_SCALE = 1.15
_TITLE_LENGTHS = range(5, 200)  # not an initial, nor a whole paragraph
_WORD_MARKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}

Fields = dict[str, Any]


def is_pdf(head: bytes) -> bool:
    return head.lstrip().startswith(b"%PDF-")


def read_office_file(raw: bytes, notes: list[str]) -> Fields | None:
    """None if it is none of the three."""
    try:
        reader = _reader(raw)
        return reader(raw, notes) if reader else None
    except ModuleNotFoundError:
        reason = 'It needs the files extra. Run: pip install "shoc-sidecar[files]"'
        raise Unreadable("unsupported", reason) from None
    except Unreadable:
        raise
    except Exception as error:  # the libraries let the errors of zip, zlib and XML through
        raise Unreadable("broken", f"It is damaged: {str(error).rstrip('.')}.") from None


def _reader(raw: bytes) -> Callable[[bytes, list[str]], Fields] | None:
    if raw.startswith(COMPOUND_FILE):
        found = (error for stream, error in _STREAMS.items() if stream.encode("utf-16-le") in raw)
        if error := next(found, None):
            raise Unreadable(error.fault, str(error))
    if not raw.startswith(ZIP):
        return _pdf if is_pdf(raw[:1024]) else None
    parts = zipfile.ZipFile(io.BytesIO(raw)).infolist()
    folders = {part.filename.partition("/")[0] for part in parts}
    reader = _word if "word" in folders else _powerpoint if "ppt" in folders else None
    xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if reader and (xml > MAX_UNPACKED_XML or sum(part.file_size for part in parts) > MAX_UNPACKED):
        raise Unreadable("unsupported", "It unpacks to more than 200 MB of text, or 2 GB in all. Split it.")
    return reader


def _pdf(raw: bytes, notes: list[str]) -> Fields:
    import pypdfium2

    try:
        pdf = pypdfium2.PdfDocument(raw)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted", _ENCRYPTED) from None
        raise
    texts, pictures = [], 0
    with closing(pdf):
        about = pdf.get_metadata_dict()
        title = _stated(about["Title"]) or (_largest_text(pdf[0].get_textpage()) if len(pdf) else "")
        for page in pdf:
            with closing(page):
                texts.append(page.get_textpage().get_text_range().strip())
                pictures += not texts[-1] and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    if not any(texts):
        raise Unreadable("scanned", "It has no text, so it is probably a scan. Run it through OCR first.")
    if pictures:
        notes.append("Some pages are only pictures, which are not read. If they are scans, run OCR first.")
    # PDFium marks the hyphen of a word that was broken at the end of a line.
    body = re.sub("[\ufffe\x02\r]", "", "\n\n".join(filter(None, texts)))
    date = _pdf_date(about["CreationDate"] or about["ModDate"])
    return _fields("PDF", [title], body, date, about["Author"], about["Keywords"])


def _largest_text(page: Any) -> str:
    """The first run of a page's largest letters, if they stand out as a title's do."""
    from pypdfium2.raw import FPDFText_GetUnicode

    codes = (FPDFText_GetUnicode(page, at) for at in range(min(page.count_chars(), _LETTERS_ABOVE_TITLE)))
    letters = [chr(code) if code < 0xD800 and code != _PDF_HYPHEN else "" for code in codes]
    boxes = {at: page.get_charbox(at, loose=True) for at, letter in enumerate(letters) if letter.isalpha()}
    heights = {at: top - bottom for at, (_, bottom, _, top) in boxes.items()}
    least = max(heights.values(), default=0) / _TITLE_SCALE
    start = next((at for at in heights if heights[at] > least), 0)
    end = next((at for at in heights if at > start and heights[at] <= least), start)
    title = " ".join("".join(letters[start:end]).split())
    return title if len(title) in _TITLE_LENGTHS else ""


def _pdf_date(written: str) -> datetime | None:
    if found := _PDF_DATE.match(written):
        with suppress(ValueError):
            day, time, *zone = found.groups("")
            return datetime.fromisoformat(f"{day}T{time or '00'}{''.join(zone)}")
    return None


def _word(raw: bytes, notes: list[str]) -> Fields:
    import docx
    from docx.oxml.parser import parse_xml

    document = docx.Document(io.BytesIO(raw))
    links = document.part.rels.values()
    footnotes = [
        link.target_part.blob for link in links if link.reltype.endswith(("/footnotes", "/endnotes"))
    ]
    body = "\n".join(map(_word_text, [document.element.body, *map(parse_xml, footnotes)]))
    # For a paragraph that names no style, the library would search all styles for the default.
    opening = [each for each in document.paragraphs[:10] if each.paragraph_format.element.style]
    styled = {getattr(each.style, "name", ""): each.text for each in reversed(opening)}
    about = document.core_properties
    titles = [styled.get("Title", ""), about.title, styled.get("Heading 1", "")]
    # For a file without properties, the library makes some up: modified now, and never created.
    return _fields("Word", titles, body, about.created and about.modified, about.author, about.keywords)


def _word_text(element: Any) -> str:
    """The library's paragraphs omit tables, text boxes, form fields and tracked insertions."""
    from lxml.etree import strip_elements

    strip_elements(element, "{*}Fallback", "{*}moveFrom", "{*}tabs")  # repeats, and the tab stops of a ruler
    nodes = element.iter("{*}t", *(f"{{*}}{name}" for name in _WORD_MARKS))
    return "".join(_WORD_MARKS.get(node.tag.rpartition("}")[2]) or node.text or "" for node in nodes).strip()


def _powerpoint(raw: bytes, notes: list[str]) -> Fields:
    import pptx

    deck = pptx.Presentation(io.BytesIO(raw))
    slides = []
    for slide in deck.slides:
        spoken = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        slides.append("\n".join(filter(None, [*_shape_texts(slide.shapes), spoken and spoken.text])))
    heading = deck.slides[0].shapes.title if slides else None
    about = deck.core_properties
    titles = [heading.text if heading is not None and heading.has_text_frame else "", about.title]
    body = "\n\n".join(filter(None, slides)).replace("\v", "\n")
    return _fields("PowerPoint", titles, body, about.created and about.modified, about.author, about.keywords)


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_texts(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield from ("\t".join(cell.text for cell in row.cells) for row in shape.table.rows)
        elif shape.has_text_frame:
            yield shape.text_frame.text


def _fields(kind: str, titles: list[str], body: str, date: datetime | None, author: str, tags: str) -> Fields:
    if not body.strip():
        raise Unreadable("scanned", "It has no text. If it holds scans, run them through OCR first.")
    return filled(
        title=next(filter(None, map(_stated, titles)), ""),
        body=body.strip(),
        date=date and date.isoformat(),
        author=_stated(author),
        tags=[tag.strip() for tag in re.split("[,;]", tags) if tag.strip()],
        type=kind,
    )


def _stated(value: str) -> str:
    text = " ".join(value.split())
    return "" if _PLACEHOLDER.fullmatch(text) else text
