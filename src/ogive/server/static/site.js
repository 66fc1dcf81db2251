"use strict";

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const ask = (address, options) => fetch(address, { ...options, signal: AbortSignal.timeout(15000) });

// An answer is sent until the server has it. The server takes a repeat as the same answer.
function keepTrying(form) {
  let sending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // The second half of a double click would skip a question that nobody has seen.
    if (sending || (event.submitter?.name === "skip" && performance.now() < 700)) return;
    sending = true;
    const body = new URLSearchParams(new FormData(form));
    if (event.submitter?.name) body.set(event.submitter.name, event.submitter.value);
    for (;;) {
      const reply = await ask(form.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
      if (reply?.status === 422) {
        form.querySelector("[role=status]").textContent = "Give an answer, or skip the question.";
        form.querySelectorAll("input, button").forEach((control) => (control.disabled = false));
        return (sending = false);
      }
      if (reply && reply.status < 500) return location.replace(form.action);
      form.querySelector("[role=status]").textContent =
        "No connection. Keep this page open: your answer will be sent when it is back.";
      form.querySelectorAll("input, button").forEach((control) => (control.disabled = true));
      await pause(2);
    }
  });
}

// The table is replaced only when it has changed, and keeps its focus and its scrolling.
async function keepFresh(panel) {
  let shown = null;
  for (;;) {
    await pause(2);
    if (document.hidden) continue;
    const reply = await ask(panel.dataset.refresh).catch(() => null);
    const html = reply?.ok ? await reply.text().catch(() => null) : null;
    const status = document.getElementById("connection");
    const words = html === null ? "This table is not being updated. Reload the page." : "";
    if (status.textContent !== words) status.textContent = words;
    if (html === null || html === shown) continue;
    const focused = panel.contains(document.activeElement) && document.activeElement.id;
    const left = document.getElementById("class-table")?.scrollLeft;
    panel.innerHTML = shown = html;
    document.getElementById("class-table")?.scrollTo({ left });
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

document.querySelectorAll("[data-keep-trying]").forEach(keepTrying);
document.querySelectorAll("[data-refresh]").forEach(keepFresh);
