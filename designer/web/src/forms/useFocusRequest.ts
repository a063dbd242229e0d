import { useEffect, type RefObject } from "react";
import { useView } from "../state/view";
import { isWithin } from "./form";

const TYPED_IN = "input, textarea, select, [contenteditable=true]";

/** Gives the keyboard to the option that `inspect` asks for. It returns that option's key, for the form to show it. */
export function useFocusRequest(node: string, form: RefObject<HTMLElement | null>): string | undefined {
  const request = useView(({ focused }) => (focused?.node === node ? focused : null));
  useEffect(() => {
    if (!request) return;
    // Whatever made the request may still be taking the keyboard for itself.
    const frame = requestAnimationFrame(() => {
      const places = [...(form.current?.querySelectorAll<HTMLElement>("[data-key]") ?? [])];
      const place = places.findLast(({ dataset }) => isWithin(request.key, dataset.key ?? "")) ?? places[0];
      const control =
        place?.querySelector<HTMLElement>(TYPED_IN) ?? place?.querySelector("button:not([tabindex='-1'])");
      control?.focus();
      useView.setState({ focused: null });
    });
    return () => cancelAnimationFrame(frame);
  }, [request, form]);
  return request?.key ?? undefined;
}
