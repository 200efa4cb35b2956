const section = document.getElementById("explore");
const curve = JSON.parse(section.dataset.curve);
const slider = section.querySelector("input");

function show() {
  for (const cell of section.querySelectorAll("[data-show]")) {
    const name = cell.dataset.show;
    const value = curve[name][slider.value];
    if (value === null) cell.textContent = "undefined";
    else if (name === "cutoff") cell.textContent = Number(value.toPrecision(5));
    else cell.textContent = /^[tf][pn]$/.test(name) ? value.toLocaleString("en") : value.toFixed(3);
  }
  slider.setAttribute("aria-valuetext", curve.cutoff[slider.value]);
}

const start = curve.cutoff.findIndex((cutoff) => cutoff >= Number(section.dataset.start));
slider.value = start < 0 ? slider.max : start;
slider.addEventListener("input", show);
section.hidden = false;
show();
