const failures = [];
const queryAll = (selector) => [...document.querySelectorAll(selector)];

function expect(description, actual, expected = true) {
  if (JSON.stringify(actual) !== JSON.stringify(expected)) failures.push(`${description} is ${JSON.stringify(actual)}, expected ${JSON.stringify(expected)}`);
}

/** Writes the result to the title. An exception leaves the title unchanged, which also fails. */
function reportResult() {
  document.title = failures.length ? failures.join("; ") : "passed";
}
