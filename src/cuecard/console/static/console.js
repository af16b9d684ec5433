// Every page works without this file. It adds live updates and keys.
"use strict";

const QUICKEST_POLL_MS = 1000;
const SLOWEST_POLL_MS = 10000;
const TYPING_PAUSE_MS = 250;
const CLICK_PAUSE_MS = 700;

const main = document.getElementById("main");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function showOffline(offline) {
  document.getElementById("offline").hidden = !offline;
}

/** The page that the manager rendered, or null if it is gone or has signed us out. */
async function fetchPage(url, options) {
  try {
    const response = await fetch(url, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const isOurs = page.getElementById("main") !== null;
    showOffline(!isOurs);
    return isOurs ? page : null;
  } catch {
    showOffline(true);
    return null;
  }
}

const isTick = (field) => field.type === "checkbox";

function isChanged(field) {
  if (field.tagName === "SELECT") return true;
  return isTick(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
}

/** Take over the live regions of `page`, keeping what the user has opened, entered and focused. */
function adopt(page, regions = "[data-live]") {
  const focused = document.activeElement;
  const row = all("[data-row]").indexOf(focused.closest(".row")?.querySelector("[data-row]"));
  for (const region of all(regions)) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.dataset.load) continue;
    const hadRows = region.querySelector("details") !== null;
    for (const details of all("details[id]", fresh)) {
      if (hadRows) details.open = document.getElementById(details.id)?.open ?? false;
    }
    if (fresh.innerHTML === region.innerHTML) continue;
    const entered = all(":is(select, input, textarea)[id]", region).filter(isChanged);
    region.replaceChildren(...fresh.childNodes);
    for (const old of entered) {
      const property = isTick(old) ? "checked" : "value";
      const field = document.getElementById(old.id);
      if (field) field[property] = old[property];
    }
  }
  if (!focused.isConnected) {
    (document.getElementById(focused.id) ?? all("[data-row]")[row])?.focus({ preventScroll: true });
  }
  if (main.dataset.pulse) main.dataset.pulse = page.getElementById("main").dataset.pulse ?? "none";
}

/** A failure stays until it is clicked away, whatever is said after it. */
function showNotice(page) {
  const notices = document.getElementById("notice");
  const fresh = all("#notice .toast", page);
  if (fresh.length) notices.replaceChildren(...all(".bad", notices).slice(-2), ...fresh);
}

let lastClickAt = 0;
let postsUnderWay = 0;

/** While the user is clicking, nothing may move under the pointer. */
const isClicking = () => Date.now() - lastClickAt < CLICK_PAUSE_MS;

/** Asks less often the longer nothing happens, and not at all while the tab is hidden. */
function watch() {
  let quietSince = Date.now();
  let timer;
  let polling = false;
  const isBusy = () =>
    postsUnderWay > 0 ||
    isClicking() ||
    !getSelection().isCollapsed ||
    document.activeElement?.matches("[data-live] :is(select, textarea)");
  // The part before the dash changes with the data, and the rest with the minute.
  const news = (pulse) => pulse.split("-")[0];

  async function poll() {
    clearTimeout(timer);
    if (document.hidden || polling) return;
    polling = true;
    const response = await fetch(main.dataset.pulseUrl).catch(() => null);
    const pulse = response?.ok ? await response.text().catch(() => null) : null;
    showOffline(pulse === null);
    if (pulse && pulse !== main.dataset.pulse && !isBusy()) {
      if (news(pulse) !== news(main.dataset.pulse)) quietSince = Date.now();
      const page = await fetchPage(location.href);
      if (page) showNotice(page);
      if (page && !isBusy()) adopt(page);
    }
    polling = false;
    const wait = Math.max(QUICKEST_POLL_MS, (Date.now() - quietSince) / 60);
    if (pulse) timer = setTimeout(poll, Math.min(wait, SLOWEST_POLL_MS));
  }

  function wake() {
    quietSince = Date.now();
    poll();
  }

  document.addEventListener("visibilitychange", wake);
  addEventListener("focus", wake);
  timer = setTimeout(poll, QUICKEST_POLL_MS);
}

let lastPost = Promise.resolve();

/** Sends each form in its turn, and shows the page that the last one led to. */
async function postInPlace(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  const send = () => fetchPage(form.getAttribute("action"), { method: "POST", body });
  const mine = (lastPost = lastPost.then(send));
  form.setAttribute("aria-busy", "true");
  postsUnderWay++;
  const page = await mine;
  if (page) showNotice(page);
  while (form.closest("[data-live]") && isClicking()) {
    await new Promise((resume) => setTimeout(resume, 50));
  }
  postsUnderWay--;
  form.removeAttribute("aria-busy");
  if (page && mine === lastPost) adopt(page, "[data-live], [data-answer]");
}

function onSubmit(event) {
  const form = event.target;
  if (!form.matches("[data-stay]")) return;
  event.preventDefault();
  if (!form.hasAttribute("aria-busy")) postInPlace(form, event.submitter);
}

let typingTimer;

function onInput({ target }) {
  if (target.matches("[data-select-all]")) {
    for (const box of all("[name=chosen]")) box.checked = target.checked;
  }
  const spare = target.closest("[data-spare]");
  if (spare) {
    const next = spare.cloneNode(true);
    for (const field of [next, ...all("input", next)]) field.value = "";
    spare.removeAttribute("data-spare");
    spare.after(next);
  }
  if (target.form?.matches("[data-as-you-type]")) {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(postInPlace, TYPING_PAUSE_MS, target.form);
  }
}

function onKey(event) {
  const { key, target } = event;
  if (key === "Escape") document.querySelector(".switcher").open = false;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input, textarea, select")) return;
  if (key === "/" && document.querySelector("[data-search]")) {
    event.preventDefault();
    document.querySelector("[data-search]").focus();
  } else if (key === "j" || key === "k") {
    const rows = all("[data-row]");
    rows[Math.max(rows.indexOf(target) + (key === "j" ? 1 : -1), 0)]?.focus();
  }
}

function onClick(event) {
  const { target } = event;
  if (!target.closest(".switcher")) document.querySelector(".switcher").open = false;
  target.closest(".toast")?.remove();
}

async function load(region) {
  const fresh = (await fetchPage(region.dataset.load))?.getElementById(region.id);
  if (fresh) region.replaceWith(fresh);
}

if (main) {
  document.addEventListener("submit", onSubmit);
  document.addEventListener("input", onInput);
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  document.addEventListener("pointerdown", () => (lastClickAt = Date.now()));
  all("[data-load]").forEach(load);
  if (main.dataset.pulse) watch();
}
