// Each choice holds its line of the corrections file, so nothing is quoted here.
const file = document.getElementById("corrections");
const save = document.getElementById("save");
const choices = [...document.querySelectorAll("select")];

function offer() {
  save.href = `data:text/csv;charset=utf-8,${encodeURIComponent(file.value)}`;
  save.hidden = false;
}

function rewrite() {
  file.value = ["url,label", ...choices.map((choice) => choice.value).filter(Boolean), ""].join("\n");
  offer();
}

if (file) {
  for (const choice of choices) choice.addEventListener("change", rewrite);
  document.getElementById("keep").addEventListener("click", () => {
    for (const choice of choices) choice.value = "";
    rewrite();
  });
  window.addEventListener("pageshow", rewrite); // a reload keeps the choices
}
