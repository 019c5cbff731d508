"""The formats that numtopo knows: how each is recognised, and who reads it or why nobody does.

To add a format, add a row to ``FORMATS``. A file that matches no row is a plain text table.
The command's help lists the formats, so readers are named here and not imported.
"""

from typing import NamedTuple

DECIMAL_MARKS = (".", ",")
EMBEDDING_SUFFIXES = (".csv", ".npy")  # What an embedding is written as.


class Format(NamedTuple):
    name: str  # It completes "it is …".
    signature: str | None = None  # A pattern for the first bytes, as Latin-1 with "\n" ending the lines.
    reader: str | None = None  # "module:function" in this package. It takes a path and `Options`.
    suffixes: tuple[str, ...] = ()  # Only those that no plain table bears: many a .mat, .xyz or .xls is one.
    remedy: str = "Save the numbers as CSV or .npy."  # For a format that has no reader.
    needs_seeking: bool = False  # Its reader cannot take a compressed file.
    may_be_distances: bool = False  # A distance matrix in text can begin in the same way.


_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_FIELD = rf"([ \t]++(?>{_NUMBER}))"  # A number after spaces.
_END = r"[ \t]*+(\n|\Z)"
_COMMENTS = r"([ \t]*+(#.*)?\n)*+"
_COUNT = rf"\s*+\d+{_END}"
_ZIP = r"PK\x03\x04(?s:.{26})"  # The name of the first member follows.
_PHYLIP_NAME = r"(\S+|\S.{9})"
_PHYLIP_SQUARE = (  # A zero on the diagonal, and the same number on both sides of it.
    rf"{_PHYLIP_NAME}[ \t]+0(\.0*)?(?=.*[1-9])[ \t]+(?P<mirrored>{_NUMBER})\s.*\n(\s.*\n)*+"
    rf"{_PHYLIP_NAME}[ \t]+(?P=mirrored)[ \t]+0(\.0*)?\s"
)
_PHYLIP_LOWER = rf"{_PHYLIP_NAME}{_END}{_PHYLIP_NAME}{_FIELD}{_END}{_PHYLIP_NAME}{_FIELD}{{2}}{_END}"
_LIBSVM_ENTRY = rf"([ \t]++\d+:(?>{_NUMBER}))"
_NO_PICKLES = "Loading it could run code. Save the numbers with numpy.save."
_VERTICES = "Save its vertices as CSV or .npy."
_AS_DISTANCES = "Pass it with --metric precomputed, or to embed as --distances."

PLAIN_TEXT = Format("a text table", reader="text.delimited:read_text", may_be_distances=True)
LOWER_TRIANGLE = Format(
    "a lower triangle of distances",
    suffixes=(".lower_distance_matrix",),
    remedy=_AS_DISTANCES,
    may_be_distances=True,
)
PARQUET_FOLDER = Format("a folder of Parquet files", reader="frames:read_parquet_folder")

# The first row that matches counts.
FORMATS = (
    # Formats that a library reads.
    Format("a NumPy array", r"\x93NUMPY", reader="arrays:read_npy", suffixes=(".npy",), needs_seeking=True),
    Format(
        "a NumPy archive",
        _ZIP + r"[ -~]+\.npy",
        reader="arrays:read_npz",
        suffixes=(".npz",),
        needs_seeking=True,
    ),
    Format("an AnnData file", reader="arrays:read_h5ad", suffixes=(".h5ad",), needs_seeking=True),
    Format("a MATLAB file", r"MATLAB 5\.0 MAT-file", reader="arrays:read_matlab", needs_seeking=True),
    Format("a Matrix Market file", r"(?i)\s*+%%?MatrixMarket", reader="arrays:read_matrix_market"),
    Format(
        "a Parquet file",
        r"PAR1\x15",
        reader="frames:read_parquet",
        suffixes=(".parquet", ".pq"),
        needs_seeking=True,
    ),
    Format(
        "a Feather file",
        r"ARROW1\0|FEA1[\0-\x08]",
        reader="frames:read_feather",
        suffixes=(".feather",),
        needs_seeking=True,
    ),
    Format("an Arrow stream", r"\xff{4}(?s:..)\0\0", reader="frames:read_arrow_stream", needs_seeking=True),
    Format("an ARFF file", r"(?i)([ \t]*+(%.*)?\n)*+\s*+@relation\s", reader="frames:read_arff"),
    Format(
        "JSON Lines",
        r'\s*+(\{\s*".*\}\s*\n\s*\{|\[[^,\n]*+,.*\]\s*\n\s*\[[-\d"])',
        reader="frames:read_json_lines",
        suffixes=(".jsonl", ".ndjson"),
    ),
    Format(
        "a JSON list",
        rf"\s*+\[\s*+([\[{{]|{_NUMBER}[,\s]+{_NUMBER}[-+\d.,eE\s]*+(\]{_END}|\Z))",
        reader="frames:read_json",
    ),
    # Text with a fixed layout.
    Format("numtopo's embedding", r'z1(,("[^"]*"|[^"\n])*+)?\n-?\d+[.e]', reader="text.fixed:read_embedding"),
    Format(
        "word2vec's text",
        rf"\d+ [1-9]\d*{_END}\S+{_FIELD}++({_END}|[-+.e \t]*\Z)",
        reader="text.fixed:read_word_vectors",
        may_be_distances=True,
    ),
    LOWER_TRIANGLE,
    Format(
        "a PHYLIP distance matrix",
        rf"{_COUNT}({_PHYLIP_SQUARE}|{_PHYLIP_LOWER})",
        remedy=_AS_DISTANCES,
        may_be_distances=True,
    ),
    # Text that pandas would take for a table.
    Format(
        "an XYZ file of atoms",
        rf"{_COUNT}(?!\S+{_FIELD}{{3}}).*\n[ \t]*([A-Z][a-z]?\d*|\d+){_FIELD}{{3}}",
        remedy="Remove the two lines above the atoms.",
        may_be_distances=True,
    ),
    Format(
        "a PHYLIP alignment",
        r"\s*+\d+[ \t]+\d+[ \t]*\n\S+[ \t]+[-A-Z?]{4,}[-A-Z? ]*\n",
        remedy="Compute distances from it.",
    ),
    Format(
        "an OFF mesh",
        rf"{_COMMENTS}(ST)?C?N?4?n?OFF(\s*+\d+ +\d+ +\d+{_END}|\s*\n#)",
        suffixes=(".off",),
        remedy=_VERTICES,
    ),
    Format("a PLY mesh", r"ply\s+(format|comment) ", remedy=_VERTICES),
    Format("a PCD point cloud", rf"{_COMMENTS}(VERSION [.\d]+\s+)?FIELDS .*\nSIZE ", remedy=_VERTICES),
    Format(
        "an OBJ mesh",
        rf"(((#|mtllib |usemtl |[ogs] ).*|g)?\n)*+(v{_FIELD}{{3,}}+{_END}(v[nt] .*\n)*){{3}}",
        suffixes=(".obj",),
        remedy=_VERTICES,
    ),
    Format("an STL mesh", r"solid.*\n\s*facet normal", suffixes=(".stl",), remedy=_VERTICES),
    Format("a VTK file", r"# vtk DataFile", remedy=_VERTICES),
    Format(
        "a PDB structure", r"(.*\n)*?(ATOM  |HETATM)[ \d]{5} .{18}[- \d]{4}\.\d{3}", suffixes=(".pdb", ".cif")
    ),
    Format("a LAMMPS dump", r"ITEM: "),
    Format(
        "a LIBSVM file",
        rf"{_COMMENTS}([-+\d.,]+[ \t]*\n)*+[-+\d.,e]*+( qid:\d+)?{_LIBSVM_ENTRY}++([ \t]*[#\n]|.{{0,30}}\Z)",
        suffixes=(".libsvm", ".svmlight"),
        remedy="Load it with sklearn.datasets.load_svmlight_file, and save it with scipy.sparse.save_npz.",
    ),
    Format(
        "a GCT file", r'"?#1\.[23]"?[\s,]+\d+[\t ,]+\d+', remedy="Save it as CSV with a row for each point."
    ),
    Format("a VCF file", r"##fileformat=VCF"),
    Format("a NEXUS file", r"(?i)#NEXUS\s"),
    Format("a FASTA file", r">.*\n[-A-Za-z*]{10,}\n"),
    Format("a Pajek network", r"(?i)\*vertices\s+\d"),
    Format("an ESRI grid", r"(?i)ncols\s+\d+\s+nrows\s"),
    Format("a JSON object", r'\s*+\{\s*"', remedy="Save it as a list of rows, or as CSV."),
    Format("XML or HTML", r"(?i)\s*+<(\?xml|!doctype|html|table)"),
    Format("rich text", r"\{\\rtf", remedy="Save it as plain text."),
    Format("a Git LFS pointer", r"version https://git-lfs", remedy="Fetch the data with git lfs pull."),
    # Binary formats.
    Format(
        "an Excel or OpenDocument workbook",
        _ZIP + r"(\[Content_Types\]|_rels/|docProps/|xl/|mimetype)|\xd0\xcf\x11\xe0",
        suffixes=(".xlsx", ".xlsm", ".ods"),
        remedy="Save the sheet as 'CSV UTF-8'.",
    ),
    Format("a MATLAB 7.3 file", r"MATLAB 7\.3 MAT-file", remedy="Save it with -v7."),
    Format("a Loom file", suffixes=(".loom",), remedy="Convert it to .h5ad."),
    Format(
        "an HDF5 file", r"\x89HDF\n", remedy="Save the array as .npy, or name it .h5ad if AnnData wrote it."
    ),
    Format("a netCDF file", r"CDF[\x01\x02\x05]"),
    Format("a PyTorch file", _ZIP + r"[ -~]*data\.pkl", remedy=_NO_PICKLES),
    Format("a pickle", r"\x80[\x02-\x05]", suffixes=(".pkl", ".pickle", ".joblib"), remedy=_NO_PICKLES),
    Format("a safetensors file", r'(?s:.{4})\0{4}\{"'),
    Format(
        "R's RDS or RData",
        r"RD[AX][23]\n|X\n\0\0\0",
        suffixes=(".rds", ".rda", ".rdata"),
        remedy="Save it with write.csv.",
    ),
    Format(
        "a Stata, SPSS or SAS file", r"<stata_dta>|\$FL[23]@", suffixes=(".dta", ".sav", ".sas7bdat", ".xpt")
    ),
    Format("an IDX file", r"\0\0[\x08-\x0e][\x01-\x04]", remedy="For MNIST, pass mnist and --data-dir."),
    Format("an image", r"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM(?s:.{4})\0{4}|RIFF(?s:.{4})WEBP"),
    Format("a Netpbm image", rf"P[1-6]\n{_COMMENTS}\d+ \d+\s", suffixes=(".pbm", ".pgm", ".ppm")),
    Format("word2vec's binary file", r"\d+ \d+\n\S+ (?s:.{0,999}?)[\0-\x08]", remedy="Save it as text."),
    Format("an FCS file", r"FCS[23]\.\d {4}"),
    Format("a PDF file", r"%PDF-"),
    Format("an SQLite database", r"SQLite format 3\0"),
    Format(
        "compressed",
        r"\x1f\x8b|BZh\d1AY&SY|\xfd7zXZ|\x28\xb5\x2f\xfd|PK\x03\x04",
        remedy="Unpack it, or end its name in .gz, .bz2, .xz, .zst or .zip, whichever it is.",
    ),
)

READABLE_FORMATS = tuple(known for known in (PLAIN_TEXT, *FORMATS, PARQUET_FOLDER) if known.reader)
