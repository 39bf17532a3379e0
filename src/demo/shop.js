// The behaviour that both designs of the demo's shop share.

/** @param {string} selector */
const one = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
/** @type {string[]} */
const basket = [];

function showView() {
  const current = location.hash.slice(2) || 'shelf';
  for (const view of document.querySelectorAll('main')) view.hidden = view.dataset.view !== current;
}

for (const item of document.querySelectorAll('[data-item]')) {
  item.querySelector('button')?.addEventListener('click', () => {
    basket.push(item.querySelector('h2')?.textContent ?? '');
    one('[data-basket]').textContent = `In your basket: ${basket.join(', ')}`;
  });
}

one('form').addEventListener('submit', async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (event.target)));
  await fetch('/orders', { method: 'POST', body: JSON.stringify({ basket, ...fields }, ['basket', 'name', 'card', 'delivery', 'gift']) });
  one('[data-thanks]').textContent = `Your ${basket.join(' and ')} is on its way.`;
  location.hash = '/thanks';
});

addEventListener('hashchange', showView);
showView();
