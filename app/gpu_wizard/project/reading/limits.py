"""How much of a project is read. A folder may hold a data set, or be a whole disk by mistake."""

MIB = 2**20

ENTRIES = 300_000  # names of files and folders, in all
FIRST_ENTRIES = 1_000  # of one folder, until every other has had its turn
FOLDERS = 5_000
DEPTH = 12

LISTS = 200  # requirements files, READMEs and the like, with those that they include
LIST_BYTES = 4 * MIB
TEXT_LINES = 200_000  # of one list, with its blank lines and its hashes
LIST_LINES = 5_000  # that ask for something, in one list with those that it includes
LINE_LENGTH = 500
INCLUDE_DEPTH = 50
COMMANDS = 5_000  # of READMEs, install scripts and notebooks together
SHELL_SCRIPTS = 10  # that one README or notebook leads to
LOCK_BYTES = 16 * MIB
# A parser takes a hundred times the memory of what it is given, or more.
PARSED_BYTES = 2 * MIB  # of TOML or JSON; a lock's rows of files do not count
SETUP_BYTES = MIB // 8  # of a setup.py
PACKAGES = 50  # folders with a setup.py or a pyproject.toml

CODE_FILES = 3_000
CODE_BYTES = MIB  # of one script, or of the code in one notebook
FILE_IMPORTS = 1_000
IMPORTS = 100_000
TOTAL_BYTES = 64 * MIB  # of lists and scripts together
NOTEBOOK_BYTES = 1024 * MIB  # of all notebooks; their outputs are passed over, and never kept

NOTES = 20  # on files that could not be read

COMMITS = 3_000
HISTORY_SECONDS = 1.0
