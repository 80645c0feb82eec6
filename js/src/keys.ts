// Which keys are the widget's, and which the notebook's.

import { cellAround } from "./lab";

/** Typing must not trigger the notebook's shortcuts. Those that save, run the cell or leave it still work. */
export function keepKeys(el: HTMLElement) {
  // The notebook leaves the focus where it is while that is anywhere within the cell.
  const leave = () => cellAround(el)?.focus({ preventScroll: true });
  const leaveOnClick = ({ target }: Event) =>
    cellAround(target as Element) && !el.contains(target as Element) && leave();

  el.addEventListener("focusin", ({ target }) => {
    // Notebook 7 sees each key before the widget does. It lets go only if the focused element says so.
    (target as Element).setAttribute("data-lm-suppress-shortcuts", "true");
    document.addEventListener("pointerdown", leaveOnClick, true);
  });
  el.addEventListener("focusout", () => document.removeEventListener("pointerdown", leaveOnClick, true));

  function handOn(event: KeyboardEvent) {
    const isUnused = (cellAround(el) ?? el.parentElement)?.dispatchEvent(new KeyboardEvent("keydown", event));
    if (!isUnused) event.preventDefault();
  }

  // This comes before the controls, to which Enter is a click. A script's box runs the script itself.
  el.addEventListener(
    "keydown",
    (event) => {
      const { key, ctrlKey, metaKey, shiftKey, altKey, target } = event;
      if (key !== "Enter" || !(ctrlKey || metaKey || shiftKey || altKey)) return;
      if ((target as Element).matches("textarea:read-write")) return;
      event.stopPropagation();
      leave();
      handOn(event);
    },
    true,
  );

  el.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if ((event.ctrlKey || event.metaKey) && event.key === "s") handOn(event);
    if (event.key !== "Escape" || event.defaultPrevented) return;
    // In a box, the first Escape takes back what was typed.
    const box = event.target as HTMLInputElement;
    const typed = box.value;
    setTimeout(() => box.value === typed && leave());
  });
}
