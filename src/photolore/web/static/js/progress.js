// Follows the server's job, and notices when anyone changes the library.

import { get, server } from "./api.js";
import { $, toast } from "./dom.js";
import { libraryChanged } from "./state.js";
import { number } from "./words.js";

const POLL_MS = 1000;
let timer;

function show(text, { failed = false, done, total } = {}) {
  const bar = $("#job progress");
  $("#job").hidden = !text;
  $("#job").classList.toggle("failed", failed);
  $("#job span").textContent = total ? `${text}: ${number(done)} of ${number(total)}` : text;
  bar.hidden = failed;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
}

/** Reads the server's state. Returns whether the page is out of date. */
export async function readProgress() {
  const before = { ...server };
  try {
    Object.assign(server, await get("progress"));
  } catch (error) {
    show(error.message, { failed: true });
    return false;
  }
  const { job } = server;
  document.body.classList.toggle("read-only", server.read_only);
  show(job.running ? job.stage : job.failed ? job.outcome : "", job);
  const ended = !job.running && before.job && (before.job.running || before.job.number < job.number);
  if (ended && job.outcome && !job.failed) toast(job.outcome);
  return ended || server.revision !== before.revision;
}

/** Checks now and from then on. A slow refresh is repeated less often. */
export async function followProgress() {
  const started = performance.now();
  if (!document.hidden && (await readProgress())) {
    await Promise.race([libraryChanged(), new Promise((resolve) => setTimeout(resolve, 5000))]);
  }
  clearTimeout(timer);
  timer = setTimeout(followProgress, Math.max(POLL_MS, 2 * (performance.now() - started)));
}
