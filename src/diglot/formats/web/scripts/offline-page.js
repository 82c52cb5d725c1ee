// Entry point of the page that `--format html` writes.
import { decodeMp3 } from "binary";
import { config } from "config";
import { openViewer } from "viewer";

const { id, result, audio, notices } = config.recording;
openViewer(
  { id, name: document.title, result, audio: audio && decodeMp3(audio), notices },
  (blob) => ({
    blob,
    suffix: ".json",
  }),
);
