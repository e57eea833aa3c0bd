// Scrolls the page to its top when `data` changes. Streamlit does so only for a change of page.
export default function ({ data, parentElement }) {
  if (window.gdaScrolledFor !== data) parentElement.closest("section")?.scrollTo(0, 0);
  window.gdaScrolledFor = data;
}
