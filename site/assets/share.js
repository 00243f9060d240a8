// A link preview reads the page that loads this. A person goes on to the agent's own.

location.replace(document.links[0].href);
