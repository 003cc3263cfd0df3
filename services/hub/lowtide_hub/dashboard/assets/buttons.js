// Buttons show that they are at work, and take no second press until they are done.

let pressed = null;

/** The button whose press is being handled. Enter in a form presses its first one. */
export const pressedButton = () => pressed;

/** It is not disabled, since it would then lose the focus. */
export async function atWork(button, work) {
  button?.setAttribute("aria-busy", "true");
  try {
    return await work();
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

function onPress(event) {
  const button = event.target.closest?.("button");
  // The second click of a double click would land on Pause where Resume was.
  const isRepeat = event.detail > 1 && button?.closest(".actions");
  if (isRepeat || button?.hasAttribute("aria-busy")) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    pressed = button;
  }
}

addEventListener("click", onPress, { capture: true });
