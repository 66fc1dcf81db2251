"use strict";

// A file that is dropped or chosen is sent at once.
function takeDrops(form) {
  const input = form.querySelector("[type=file]");
  input.addEventListener("change", () => input.files.length && form.requestSubmit());
  form.addEventListener("submit", () => {
    form.querySelector("[role=status]").textContent = `Sending ${input.files[0].name}…`;
  });
  // Anywhere on the page, since a browser would otherwise open a file that just missed.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    const { files } = event.dataTransfer;
    if (files.length > 1) {
      form.querySelector("[role=status]").textContent = "Drop the responses alone. A key comes next.";
    } else if (files.length) {
      input.files = files;
      form.requestSubmit();
    }
  });
}

// Without this script, the page reloads itself.
async function watch(panel) {
  const [words, bar] = [panel.querySelector("[role=status]"), panel.querySelector("progress")];
  // A reload would call off a link or a button that was pressed just before it.
  let isLeaving = false;
  addEventListener("beforeunload", () => (isLeaving = true));
  addEventListener("pageshow", () => (isLeaving = false));
  for (let seconds = 0.1; ; seconds = Math.min(1.2 * seconds, 2)) {
    await pause(seconds);
    const reply = await ask(panel.dataset.watch).catch(() => null);
    const state = reply?.ok ? await reply.json().catch(() => null) : null;
    if (isLeaving) continue;
    const isRefused = reply?.status >= 400 && reply.status < 500;
    if (isRefused || (state && !state.is_under_way)) return location.reload();
    const doing = state?.doing ?? "The server is not answering. Still trying…";
    if (words.textContent !== doing) words.textContent = doing;
    if (state?.share == null) bar.removeAttribute("value");
    else bar.value = state.share;
  }
}

function offerCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    const words = button.textContent;
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
    await pause(2);
    button.textContent = words;
  });
}

// The second half of a double click would make a second run or data set.
function sendOnce(form) {
  let sent = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - sent < 1500) event.preventDefault();
    else sent = event.timeStamp;
  });
}

document.querySelectorAll("form[method=post]").forEach(sendOnce);
document.querySelectorAll("form.drop").forEach(takeDrops);
document.querySelectorAll("[data-watch]").forEach(watch);
document.querySelectorAll("[data-copy]").forEach(offerCopy);
// A browser cannot point to a field that is folded away.
document.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
