// Saving and loading a game.

import { request } from "./api.js";
import { complain, maySpoil, tell } from "./dialogs.js";
import { html } from "./dom.js";
import { askForSeats } from "./setup.js";

const MAX_RECORD_BYTES = 256 * 1024;
const DOWNLOAD_MS = 60_000;

export async function save(view) {
  if (!(await maySpoil(view, "save"))) return;
  try {
    const response = await request(`/games/${view.id}/record`);
    const download = response.headers.get("Content-Disposition").split("filename=")[1];
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download }).click();
    setTimeout(URL.revokeObjectURL, DOWNLOAD_MS, href);
  } catch (error) {
    complain(error, "The game was not saved");
  }
}

export async function load(file) {
  try {
    if (file.size > MAX_RECORD_BYTES) throw new Error("it is larger than a game record's limit of 256 kB");
    await askForSeats({ record: await textOf(file) }, `Load ${file.name}`);
    tell("");
  } catch (error) {
    complain(error, `Could not load ${file.name}`);
  }
}

// Unlike `file.text()`, a FileReader heeds a byte order mark.
const textOf = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsText(file);
  });
