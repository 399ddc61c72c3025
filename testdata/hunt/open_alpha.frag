#version 450
// Never sets the alpha channel, so its result is undefined.
layout(location = 0) out vec4 colour;

void main() {
  vec4 partial;
  partial.rgb = vec3(floor(gl_FragCoord.x) / 255.0);
  colour = partial;
}
