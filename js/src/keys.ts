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

  // This comes before the controls, which act on Escape and take Enter as a click.
  el.addEventListener(
    "keydown",
    (event) => {
      const { key, ctrlKey, metaKey, shiftKey, altKey } = event;
      const control = event.target as HTMLInputElement;
      const typed = control.value;
      // In a box, the first Escape takes back what was typed.
      if (key === "Escape") setTimeout(() => control.value === typed && !event.defaultPrevented && leave());
      if (key !== "Enter" || !(ctrlKey || metaKey || shiftKey || altKey)) return;
      if (control.matches("textarea:read-write")) return; // a script's box runs the script itself
      event.stopPropagation();
      leave();
      handOn(event);
    },
    true,
  );

  el.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if ((event.ctrlKey || event.metaKey) && event.key === "s") handOn(event);
  });
}
