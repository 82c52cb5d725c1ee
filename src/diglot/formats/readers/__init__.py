"""One parser per format. Each takes `(path, tier)` and yields `Document` objects."""

# `module:function` by file suffix, imported on first use.
READERS = {
    ".json": "json_results:read_json",
    ".jsonl": "json_results:read_json",
    ".textgrid": "praat:read_textgrid",
    ".eaf": "elan:read_eaf",
    ".srt": "subtitles:read_subtitles",
    ".vtt": "subtitles:read_subtitles",
    ".cha": "chat:read_chat",
    ".csv": "tables:read_csv",
}
