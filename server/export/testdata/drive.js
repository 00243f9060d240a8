// Added to a page, this presses the button that its URL names, reports the verdict, and goes where it is sent next.
const until = async (find) => {
  while (!find()) await new Promise((wake) => setTimeout(wake, 50));
  return find();
};
const report = async (body) => location.assign(await (await fetch("/report", { method: "POST", body })).text());
addEventListener("error", (event) => report(`error: ${event.message}`));
setTimeout(() => report(`no verdict: ${document.body.innerText}`), 180_000);

const name = new URLSearchParams(location.search).get("press");
(await until(() => [...document.querySelectorAll("button:enabled")].find((b) => b.textContent.trim() === name))).click();
const result = await until(() => document.querySelector("[data-verdict]:not([data-verdict=''])"));
await report(`${result.dataset.verdict}: ${result.parentElement.innerText}`);
