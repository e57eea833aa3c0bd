// Scrolls the page to its start or its end when the view changes.
export default function ({ data: { view, to } }) {
  const page = document.querySelector('[data-testid="stMain"]');
  if (window.gdaScrolledFor !== view) page.scrollTo(to === "end" ? { top: page.scrollHeight, behavior: "smooth" } : { top: 0 });
  window.gdaScrolledFor = view;
}
