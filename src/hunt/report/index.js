// Filters the findings. The choices are kept after the # of the address, so that a view can be linked to.
"use strict";
const filters = document.getElementById("filters");
if (filters) {
  const selects = [...filters.querySelectorAll("select")];
  const search = document.getElementById("search");
  const findings = [...document.querySelectorAll(".finding")];

  const show = () => {
    const words = search.value.toLowerCase();
    for (const finding of findings) {
      const isChosen = selects.every((select) => !select.value || finding.dataset[select.name] === select.value);
      finding.hidden = !isChosen || (words !== "" && !finding.textContent.toLowerCase().includes(words));
    }
    const shown = findings.filter((finding) => !finding.hidden).length;
    document.getElementById("shown").textContent = `${shown} of ${findings.length}`;
  };
  const readAddress = () => {
    const chosen = new URLSearchParams(location.hash.slice(1));
    for (const select of selects) select.value = chosen.get(select.name) ?? "";
    search.value = chosen.get("search") ?? "";
    show();
    if (chosen.has("search")) findings.filter((finding) => !finding.hidden).slice(0, 1).forEach((it) => (it.open = true));
  };
  filters.addEventListener("input", () => {
    const chosen = [...selects.map((select) => [select.name, select.value]), ["search", search.value]];
    show();
    history.replaceState(null, "", "#" + new URLSearchParams(chosen.filter(([, value]) => value)));
  });
  addEventListener("hashchange", readAddress);
  filters.hidden = false;
  readAddress();
}
