function activate() {
  const svg = document.querySelector("figure svg");
  if (!svg) return;
  const cards = [...document.querySelectorAll("[data-spot]")];

  function choose(key) {
    for (const card of cards) {
      card.hidden = card.dataset.spot !== key;
      svg.getElementById(card.dataset.spot).classList.toggle("chosen", !card.hidden);
    }
    for (const row of document.querySelectorAll("[data-ends]")) {
      row.classList.toggle("chosen", row.dataset.ends.split(" ").includes(key));
    }
  }

  for (const card of cards) {
    const spot = svg.getElementById(card.dataset.spot);
    spot.setAttribute("role", "button");
    spot.setAttribute("tabindex", "0");
    spot.setAttribute("aria-label", card.querySelector("h3").textContent);
    spot.onclick = () => choose(spot.id);
    spot.onkeydown = (event) => event.key === "Enter" && choose(spot.id);
  }

  const box = svg.viewBox.baseVal;
  const home = svg.getAttribute("viewBox");
  svg.ondblclick = () => svg.setAttribute("viewBox", home);
  svg.onpointermove = (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    box.x -= (event.movementX * box.width) / svg.clientWidth;
    box.y -= (event.movementY * box.width) / svg.clientWidth;
  };
  svg.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const factor = Math.exp(event.deltaY / 400);
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    box.x = at.x - (at.x - box.x) * factor;
    box.y = at.y - (at.y - box.y) * factor;
    box.width *= factor;
    box.height *= factor;
  };
}
activate();
