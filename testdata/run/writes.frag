#version 450
// Writes everything that a shader can write. The low bits of `choice` pick one place that gets another value.
layout(constant_id = 0) const uint choice = 0x5EED0000u;
layout(set = 0, binding = 0) buffer B { uint words[]; } buffers[2];
layout(set = 1, binding = 0, rgba16f) uniform writeonly image2D picture;
layout(set = 1, binding = 1, r32i) uniform writeonly iimage3D volume;
layout(set = 1, binding = 2, r32ui) uniform writeonly uimageBuffer texels;
layout(location = 0) out vec3 colour;
layout(location = 2) out uvec2 numbers;

uint at(uint place) { return (choice & 255u) == place ? 1u : 0u; }

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  int index = 32 * pixel.y + pixel.x;
  buffers[0].words[index] = at(1u);
  buffers[1].words[index] = at(2u);
  imageStore(picture, pixel, vec4(at(3u)));
  imageStore(volume, ivec3(pixel, 7), ivec4(at(4u)));
  imageStore(texels, index, uvec4(at(5u)));
  colour = vec3(at(6u));
  numbers = uvec2(0u, at(7u));
  gl_FragDepth = float(at(8u));
}
